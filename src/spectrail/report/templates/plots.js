for (const plot of document.querySelectorAll(".plot")) {
  const figure = JSON.parse(plot.firstElementChild.textContent);
  Plotly.newPlot(plot, figure.data, figure.layout, {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  });
}
