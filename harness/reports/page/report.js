"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const controls = document.getElementById("controls");
const list = document.getElementById("cases");
const viewer = document.getElementById("viewer");
const cases = all("article", list);

// Filtering and sorting

const byValue = (sign) => (a, b) =>
  ("value" in b) - ("value" in a) || sign * (a.value - b.value) || 0;
const orders = {
  suite: () => 0,
  status: (a, b) => a.rank - b.rank,
  name: (a, b) => a.name.localeCompare(b.name),
  model: (a, b) => a.model - b.model,
  highest: byValue(-1),
  lowest: byValue(1),
};

function update() {
  const { words, status, model, order, mistakes, count } = controls.elements;
  const wanted = words.value.toLowerCase().split(/\s+/);
  const matches = (...nodes) => {
    const text = nodes.map((node) => node?.textContent).join(" ").toLowerCase();
    return wanted.every((word) => text.includes(word));
  };
  const fits = (select, value) => !select.value || select.value === value;

  list.classList.toggle("mistakes", mistakes.checked);
  for (const card of cases) {
    for (const photo of all(".photo", card)) {
      const heading = photo.closest(".row").querySelector("p");
      const found = photo.matches(".mistake") && matches(card.firstElementChild, heading, photo);
      photo.hidden = mistakes.checked && !found;
      if (mistakes.checked && found) photo.closest("details")?.setAttribute("open", "");
    }
    const found = mistakes.checked ? card.querySelector(".photo:not([hidden])") : matches(card);
    card.hidden = !(found && fits(status, card.dataset.status) && fits(model, card.dataset.model));
  }
  list.append(...[...cases].sort((a, b) => orders[order.value](a.dataset, b.dataset)));
  count.value = `${cases.filter((card) => !card.hidden).length} of ${cases.length} cases`;
}

controls.hidden = false;
controls.addEventListener("input", update);
controls.addEventListener("submit", (event) => event.preventDefault());
update();

// A link to a case that a filter hides clears the filters.
document.addEventListener("click", ({ target }) => {
  if (target.hash && document.getElementById(target.hash.slice(1)).hidden) {
    controls.reset();
    update();
  }
});

// Browsing the photos that the filters leave

const buttons = viewer.querySelector("form").elements;
let photos = [];
let place = 0;

function view(index) {
  place = (index + photos.length) % photos.length;
  const photo = photos[place];
  const parts = [...all("header > *", photo.closest("article")), ...all("p", photo.closest(".row"))];
  const copies = [...parts, ...photo.children].map((node) => node.cloneNode(true));
  viewer.firstElementChild.replaceChildren(...copies);
  buttons.place.value = `${place + 1} of ${photos.length}`;
}

list.addEventListener("click", ({ target }) => {
  const photo = target.closest(".photo");
  if (!photo) return;
  photos = all("article:not([hidden]) .photo:not([hidden])", list);
  view(photos.indexOf(photo));
  viewer.showModal();
});
buttons.previous.addEventListener("click", () => view(place - 1));
buttons.next.addEventListener("click", () => view(place + 1));
viewer.addEventListener("keydown", ({ key }) => {
  if (key === "ArrowLeft") view(place - 1);
  if (key === "ArrowRight") view(place + 1);
});
