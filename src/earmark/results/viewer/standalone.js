// Starts the viewer in an exported file.
{
  const { result, audio } = JSON.parse(document.getElementById("data").textContent);
  new Viewer(document.querySelector("main"), result, { sources: audio ? [`./${audio}`] : [], canPickAudio: true });
}
