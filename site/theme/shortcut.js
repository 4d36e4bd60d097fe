// "/" goes to the search box.
addEventListener("keydown", (event) => {
  const box = document.getElementById("query");
  if (event.key !== "/" || event.target === box || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  box.select();
});
