"""The script that Streamlit runs. The address decides the page, so every view has a link."""

import streamlit as st

from fissura.store.home import Home
from fissura_dashboard import markup, portfolio, structure

st.set_page_config(page_title="Fissura", page_icon="🌉", layout="wide")
st.html(markup.STYLE)


@st.fragment(run_every=10)
def page() -> None:
    if "structure" in st.query_params:
        structure.show(Home.at(), st.query_params["structure"])
    else:
        portfolio.show(Home.at())


page()
