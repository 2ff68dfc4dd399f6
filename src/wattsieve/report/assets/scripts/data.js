// What page.py wrote into the page.
export const data = JSON.parse(document.getElementById("report-data").textContent);
// The charts' stack, from the bottom up.
export const layers = [...data.parts, data.rest];
