// Streamlit draws its whole list again for each file, so 1,000 files would take half a minute.
// Many files are handed to it as few bundles, which `bundles.py` takes apart again.
if (!window.fissuraBundles) {
  window.fissuraBundles = true;
  const MOST_APART = 20;
  const MOST_BYTES = 100e6; // Half of what one upload may have.

  const bundle = (files) => {
    const index = JSON.stringify(files.map((file) => [file.name, file.size]));
    return new File([index, "\n", ...files], `${files.length} files.fissura-bundle`);
  };

  const bundled = (files) => {
    const lots = [];
    let bytes = Infinity;
    for (const file of files) {
      if (bytes + file.size > MOST_BYTES) {
        lots.push([]);
        bytes = 0;
      }
      lots.at(-1).push(file);
      bytes += file.size;
    }
    const transfer = new DataTransfer();
    for (const lot of lots) transfer.items.add(lot.length > 1 ? bundle(lot) : lot[0]);
    return transfer.files;
  };

  document.addEventListener("change", ({ target }) => {
    if (target.files?.length > MOST_APART) target.files = bundled(target.files);
  }, true);

  document.addEventListener("drop", (event) => {
    const input = event.target.closest(".stFileUploader section")?.querySelector("input");
    const { files, items } = event.dataTransfer;
    const hasFolder = [...items].some((item) => item.webkitGetAsEntry()?.isDirectory);
    if (input && files.length > MOST_APART && !hasFolder) {
      event.preventDefault();
      event.stopPropagation();
      const zone = input.closest("section"); // It is told of an empty drop, which ends its highlight.
      zone.dispatchEvent(new DragEvent("drop", { bubbles: true, dataTransfer: new DataTransfer() }));
      input.files = files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
    }
  }, true);
}
