"use strict";

const $ = (selector) => document.querySelector(selector);
const positions = JSON.parse($("#positions").textContent);
const lastPly = positions.length - 1;
const board = $("#board");
const notes = $("#notes").children;
const errorPlies = [...document.querySelectorAll("#errors .moment")].map((m) => +m.dataset.ply);
const FILES = "abcdefgh";
const MARKER_PIXELS = 26;
const KINDS = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };

let ply = 0;
// {line, step} while the board shows one of the engine's lines instead. Step 0 is before its first move.
let branch = null;
let flipped = false;
let pieces = new Map(); // elements by square

function place(square) {
  const [file, rank] = [FILES.indexOf(square[0]), square[1] - 1];
  return flipped ? [7 - file, rank] : [file, 7 - rank];
}

function put(element, square) {
  const [x, y] = place(square);
  element.style.transform = `translate(${x * 100}%, ${y * 100}%)`;
  element.dataset.square = square;
  return element;
}

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function menOf(placement) {
  const men = new Map();
  const squares = placement.replaceAll("/", "").replace(/\d/g, (run) => " ".repeat(run));
  [...squares].forEach((letter, at) => {
    if (letter !== " ") men.set(FILES[at % 8] + (8 - (at >> 3)), letter);
  });
  return men;
}

function newPiece(letter) {
  const piece = element("div", "piece");
  const id = `${letter < "a" ? "white" : "black"}-${KINDS[letter.toLowerCase()]}`;
  piece.dataset.piece = letter;
  piece.innerHTML = `<svg viewBox="0 0 45 45"><use href="#${id}"/></svg>`;
  return piece;
}

// The element of a piece that moved is used again on its new square, so that it slides there.
function drawPieces(placement) {
  const men = menOf(placement);
  const stays = (square) => pieces.get(square)?.dataset.piece === men.get(square);
  const spare = [...pieces].filter(([square]) => !stays(square)).map(([, piece]) => piece);
  const drawn = new Map();
  for (const [square, letter] of men) {
    const at = spare.findIndex((piece) => piece.dataset.piece === letter);
    const piece = stays(square) ? pieces.get(square) : at < 0 ? newPiece(letter) : spare.splice(at, 1)[0];
    drawn.set(square, put(piece, square));
    if (!piece.isConnected) board.append(piece);
  }
  spare.forEach((piece) => piece.remove());
  pieces = drawn;
}

function coordinates() {
  return [...FILES].flatMap((file, at) => {
    const squares = { file: file + (flipped ? 8 : 1), rank: (flipped ? "h" : "a") + (at + 1) };
    const shade = at % 2 === +flipped ? "on-dark" : "";
    return [
      put(element("div", `file ${shade}`, file), squares.file),
      put(element("div", `rank ${shade}`, at + 1), squares.rank),
    ];
  });
}

function arrow([kind, squares]) {
  const [[x1, y1], [x2, y2]] = squares.map(place);
  const reach = 1 - 0.3 / Math.hypot(x2 - x1, y2 - y1); // leaves room for the head
  const layer = element("div", `arrow ${kind}`);
  layer.innerHTML = `<svg viewBox="-0.5 -0.5 8 8"><line x1="${x1}" y1="${y1}"
    x2="${x1 + (x2 - x1) * reach}" y2="${y1 + (y2 - y1) * reach}"/></svg>`;
  return layer;
}

function drawBoard(position) {
  board.querySelectorAll(":scope > :not(.piece, #squares)").forEach((mark) => mark.remove());
  for (const square of position.move ?? []) {
    board.append(put(element("div", `trail ${position.label ?? ""}`), square));
  }
  if (position.check) board.append(put(element("div", "check"), position.check));
  board.append(...Object.entries(position.arrows ?? {}).map(arrow));
  if (position.mark) {
    const verdict = put(element("div", "verdict"), position.move[1]);
    verdict.append(element("span", `badge ${position.label}`, position.mark));
    board.append(verdict);
  }
  board.append(...coordinates());
  drawPieces(position.board);
  board.setAttribute("aria-label", `Position: ${position.board}`);
}

function clockText(seconds) {
  if (seconds === null) return "";
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

function markCurrent() {
  document.querySelectorAll("[aria-current]").forEach((old) => old.removeAttribute("aria-current"));
  const move = $(`.move[data-ply="${ply}"]`);
  const step = branch && `[data-line="${branch.line}"][data-step="${branch.step}"]`;
  const current = [move, $(`.dot[data-ply="${ply}"]`), step && notes[ply].querySelector(step)];
  current.forEach((each) => each?.setAttribute("aria-current", "true"));
  // Not scrollIntoView, which on a phone would scroll the board off the screen.
  const sheet = $("#moves");
  sheet.scrollTop = move ? move.offsetTop - (sheet.clientHeight - move.offsetHeight) / 2 : 0;
}

function shownPosition() {
  if (!branch) return positions[ply];
  const line = positions[ply].lines[branch.line];
  if (branch.step) return line[branch.step - 1];
  const { board, check } = positions[ply - 1];
  const [played, better] = [positions[ply].move, line[0].move];
  return { board, check, arrows: String(played) === String(better) ? { played } : { played, better } };
}

// The address holds what is shown, such as `#41&line=0&step=2&flipped`, so that a reload keeps it.
function writeAddress() {
  const parts = [ply, branch && new URLSearchParams(branch), flipped ? "flipped" : null];
  const hash = `#${parts.filter((part) => part !== null).join("&")}`;
  if (hash !== (location.hash || "#0")) history.replaceState(null, "", hash);
}

function showAddress() {
  const text = location.hash.slice(1);
  const given = new URLSearchParams(text);
  const [line, step] = ["line", "step"].map((name) => parseInt(given.get(name), 10));
  flipped = given.has("flipped");
  show(parseInt(text, 10) || 0, { line, step });
}

function show(wanted, wantedBranch = null) {
  notes[ply].hidden = true;
  ply = Math.max(0, Math.min(lastPly, wanted));
  notes[ply].hidden = false;
  const position = positions[ply];
  const line = position.lines?.[wantedBranch?.line];
  branch = line && wantedBranch.step >= 0 ? { ...wantedBranch, step: Math.min(wantedBranch.step, line.length) } : null;
  $("main").classList.toggle("in-line", branch !== null);
  $("#table").classList.toggle("flipped", flipped);
  drawBoard(shownPosition());
  $("#gauge").style.opacity = position.win === null || branch ? 0.25 : 1;
  $("#gauge div").style.height = `${position.win ?? 50}%`;
  $("#cursor").style.left = `${(100 * ply) / Math.max(lastPly, 1)}%`;
  for (const [color, seconds] of Object.entries(position.clocks)) {
    $(`#seat-${color} .clock`).textContent = clockText(seconds);
  }
  markCurrent();
  writeAddress();
}

// Within one of the engine's lines, stepping follows it; stepping back off it returns to the game.
function step(by) {
  if (branch) show(ply, { ...branch, step: branch.step + by });
  else show(ply + by);
}

const actions = {
  first: () => show(0),
  back: () => step(-1),
  forward: () => step(1),
  last: () => show(lastPly),
  "next-error": () => show(errorPlies.find((at) => at > ply) ?? errorPlies[0] ?? ply),
  "leave-line": () => show(ply),
  flip() {
    flipped = !flipped;
    show(ply, branch);
  },
};
const keys = {
  Home: actions.first,
  ArrowLeft: actions.back,
  ArrowRight: actions.forward,
  End: actions.last,
  Escape: actions["leave-line"],
  b: () => show(ply, { line: 0, step: 0 }),
  n: actions["next-error"],
  f: actions.flip,
};

for (const [id, action] of Object.entries(actions)) $(`#${id}`).addEventListener("click", action);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-ply]");
  if (!button) return;
  const { ply, line, step } = button.dataset;
  show(+ply, line ? { line: +line, step: +step } : null);
  if (board.getBoundingClientRect().top < 0) $("#table").scrollIntoView();
});

function scrub(event) {
  if (event.buttons !== 1) return;
  const { left, width } = $("#plot").getBoundingClientRect();
  show(Math.round(((event.clientX - left) / width) * lastPly));
}
$("#plot").addEventListener("pointerdown", scrub);
$("#plot").addEventListener("pointermove", scrub);

// Moves rising places apart until each is a marker's width from the next, and all are within the width.
function spread(places, width) {
  const pushedRight = (xs) => {
    let least = MARKER_PIXELS / 2;
    return xs.map((x, at) => {
      const placed = Math.min(Math.max(x, least), width - (xs.length - at - 0.5) * MARKER_PIXELS);
      least = placed + MARKER_PIXELS;
      return placed;
    });
  };
  const mirrored = (xs) => xs.map((x) => width - x).reverse();
  const pushedLeft = mirrored(pushedRight(mirrored(places)));
  return pushedRight(places).map((x, at) => (x + pushedLeft[at]) / 2);
}

// Errors come closer together than a finger is wide. So their markers stand beside the graph, in
// as many rows as they need, and a line leads from each to its move.
function placeMarkers() {
  const width = $("#plot").clientWidth;
  for (const side of document.querySelectorAll(".markers")) {
    const markers = [...side.children];
    const rows = Math.ceil(markers.length / Math.max(Math.floor(width / MARKER_PIXELS), 1));
    side.style.height = `${rows * MARKER_PIXELS}px`;
    for (let row = 0; row < rows; row++) {
      const ofRow = markers.filter((_, at) => at % rows === row);
      const places = spread(ofRow.map((marker) => (width * marker.dataset.ply) / lastPly), width);
      ofRow.forEach((marker, at) => {
        Object.assign(marker.style, { left: `${(100 * places[at]) / width}%`, top: `${row * MARKER_PIXELS}px` });
      });
    }
  }
  $("#pointers").innerHTML = [...document.querySelectorAll(".dot")].map(pointer).join("");
}

function pointer(marker) {
  const at = +marker.dataset.ply;
  const y = marker.getBoundingClientRect().top + MARKER_PIXELS / 2 - $("#plot").getBoundingClientRect().top;
  return `<line class="${positions[at].label}" x1="${marker.style.left}" y1="${y}"
    x2="${(100 * at) / lastPly}%" y2="${100 - (positions[at].win ?? 50)}%"/>`;
}

new ResizeObserver(placeMarkers).observe($("#plot"));
placeMarkers();
window.addEventListener("hashchange", showAddress);
showAddress();
