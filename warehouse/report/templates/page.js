// Draws each chart once it is unfolded, and unfolds whatever a link points at.
"use strict";

function drawCharts(root) {
  for (const source of root.querySelectorAll(".chart > script")) {
    const chart = source.parentElement;
    if (chart.closest("details:not([open])")) continue;
    const figure = JSON.parse(source.textContent);
    source.remove();
    chart.style.minWidth = `${figure.width || 0}px`;
    chart.style.height = `${figure.layout.height}px`;
    Plotly.newPlot(chart, figure.data, figure.layout, { displayModeBar: false, responsive: true });
    chart.on("plotly_click", ({ points }) => points[0].customdata && visit(points[0].customdata));
  }
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let fold = target; fold; fold = fold.parentElement) {
    if (fold.tagName === "DETAILS") fold.open = true;
  }
  target?.scrollIntoView();
}

function visit(id) {
  location.hash = id;
  reveal();
}

document.addEventListener("toggle", (event) => drawCharts(event.target), true);
document.addEventListener("click", (event) => {
  // A second click on one link changes no hash.
  if (event.target.closest("a")?.hash === location.hash) reveal();
});
addEventListener("hashchange", reveal);
drawCharts(document);
reveal();
