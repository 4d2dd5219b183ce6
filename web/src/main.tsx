import { render } from "preact";
import { App } from "./shell/App";
import { startRouter } from "./shell/router";
import "./styles/index.css";

// Left to itself, a browser opens a file that misses a drop zone, and the page with its upload is gone.
addEventListener("dragover", (event) => {
  if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  event.dataTransfer.dropEffect = "none";
});

startRouter();
render(<App />, document.getElementById("app") ?? document.body);
