"""The files for containers, against their validators. No container is built or run."""

import json
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

import jsonschema
import pytest
import yaml

from fissura_stack.cli import main
from support.commands import need
from support.tools import TOOLS, tool

INFRA = Path(__file__).parents[2] / "infra"


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def services():
    config = [tool("docker-compose"), "--file", INFRA / "compose.yaml", "config", "--format=json"]
    return json.loads(output(*config))["services"]


def test_the_dockerfile_passes_its_linter():
    assert output(tool("dockerfile-utils"), "lint", INFRA / "Dockerfile").strip() == ""


def test_compose_names_real_files_and_commands_and_only_loopback(services):
    assert sorted(services) == ["alertmanager", "consumer", "dashboard", "kafka", "prometheus"]
    mounts = [volume for service in services.values() for volume in service["volumes"]]
    assert [Path(m["source"]).is_file() for m in mounts if m["type"] == "bind"] == [True] * 3
    assert set(re.findall(r"([\w.]*):9\d{3}\b", json.dumps(services))) == {"127.0.0.1"}
    for name in ("consumer", "dashboard"):
        command, (_, *words) = main, services[name]["command"]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context(name, words).params


def test_prometheus_takes_the_configuration_that_compose_gives_it(services, tmp_path):
    need(shutil.which("promtool"), "Prometheus")
    for mount in (m for m in services["prometheus"]["volumes"] if m["type"] == "bind"):
        shutil.copy(mount["source"], tmp_path / Path(mount["target"]).name)
    assert "1 rule files found" in output(
        "promtool", "check", "config", tmp_path / "prometheus.yml"
    )


def test_the_ray_cluster_fits_kuberay_s_schema():
    def strict(schema):
        """The API server refuses a field that it does not know."""
        if not isinstance(schema, dict):
            return schema
        closed = {"additionalProperties": False} if "properties" in schema else {}
        return closed | {name: strict(value) for name, value in schema.items()}

    (cluster,) = yaml.safe_load_all(output(tool("kubectl"), "kustomize", INFRA / "kuberay"))
    definition = yaml.load(
        (TOOLS / "kuberay/ray.io_rayclusters.yaml").read_text(), yaml.CSafeLoader
    )
    (version,) = (
        v for v in definition["spec"]["versions"] if cluster["apiVersion"] == f"ray.io/{v['name']}"
    )
    schema = strict(version["schema"]["openAPIV3Schema"])
    jsonschema.validate(cluster, schema)
    assert cluster["spec"]["rayVersion"] == metadata.version("ray")
    (container,) = cluster["spec"]["workerGroupSpecs"][-1]["template"]["spec"]["containers"]
    assert container["resources"]["limits"]["nvidia.com/gpu"] == "1"
    assert container["image"] == f"example.org/fissura-cluster:{metadata.version('fissura')}"
    container["envfrom"] = container.pop("envFrom")
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(cluster, schema)
