"use strict";

const $ = (selector) => document.querySelector(selector);
const positions = JSON.parse($("#positions").textContent);
const lastPly = positions.length - 1;
const board = $("#board");
const notes = $("#notes").children;
const errorPlies = [...document.querySelectorAll("#errors .moment")].map((m) => +m.dataset.ply);
const FILES = "abcdefgh";
const KINDS = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };

let ply = 0;
let branch = null; // {line, step} while the board shows one of the engine's lines instead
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

function arrow(uci) {
  const [[x1, y1], [x2, y2]] = [place(uci.slice(0, 2)), place(uci.slice(2, 4))];
  const reach = 1 - 0.3 / Math.hypot(x2 - x1, y2 - y1); // leaves room for the head
  const layer = element("div", "arrow great");
  layer.innerHTML = `<svg viewBox="-0.5 -0.5 8 8"><line x1="${x1}" y1="${y1}"
    x2="${x1 + (x2 - x1) * reach}" y2="${y1 + (y2 - y1) * reach}"/></svg>`;
  return layer;
}

function drawBoard(position) {
  board.querySelectorAll(":scope > :not(.piece)").forEach((mark) => mark.remove());
  for (const square of position.move ?? []) {
    board.append(put(element("div", `trail ${position.label ?? ""}`), square));
  }
  if (position.check) board.append(put(element("div", "check"), position.check));
  if (position.better) board.append(arrow(position.better));
  if (position.mark) {
    const verdict = put(element("div", "verdict"), position.move[1]);
    verdict.append(element("span", `badge ${position.label}`, position.mark));
    board.append(verdict);
  }
  board.append(...coordinates());
  drawPieces(position.board);
  board.classList.toggle("in-line", branch !== null);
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
  (branch ? notes[ply].querySelector(step) : move)?.setAttribute("aria-current", "true");
  // Not scrollIntoView, which on a phone would scroll the board off the screen.
  const sheet = $("#moves");
  sheet.scrollTop = move ? move.offsetTop - (sheet.clientHeight - move.offsetHeight) / 2 : 0;
}

function show(wanted, wantedBranch = null) {
  notes[ply].hidden = true;
  ply = Math.max(0, Math.min(lastPly, wanted));
  branch = wantedBranch;
  notes[ply].hidden = false;
  const position = positions[ply];
  drawBoard(branch ? position.lines[branch.line][branch.step] : position);
  $("#gauge").style.opacity = position.win === null || branch ? 0.25 : 1;
  $("#gauge div").style.height = `${position.win ?? 50}%`;
  $("#cursor").style.left = `${(100 * ply) / Math.max(lastPly, 1)}%`;
  for (const [color, seconds] of Object.entries(position.clocks)) {
    $(`#seat-${color} .clock`).textContent = clockText(seconds);
  }
  markCurrent();
}

// Within one of the engine's lines, stepping follows it; stepping back off it returns to the game.
function step(by) {
  if (!branch) return show(ply + by);
  const next = Math.min(branch.step + by, positions[ply].lines[branch.line].length - 1);
  show(ply, next < 0 ? null : { ...branch, step: next });
}

const actions = {
  first: () => show(0),
  back: () => step(-1),
  forward: () => step(1),
  last: () => show(lastPly),
  "next-error": () => show(errorPlies.find((at) => at > ply) ?? errorPlies[0] ?? ply),
  flip() {
    flipped = $("#table").classList.toggle("flipped");
    show(ply, branch);
  },
};
const keys = {
  Home: actions.first,
  ArrowLeft: actions.back,
  ArrowRight: actions.forward,
  End: actions.last,
  Escape: () => show(ply),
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
  if (board.getBoundingClientRect().top < 0) $("#table").scrollIntoView({ behavior: "smooth" });
});

function scrub(event) {
  if (event.buttons !== 1) return;
  const { left, width } = $("#plot").getBoundingClientRect();
  const dot = event.type === "pointerdown" && event.target.dataset.ply;
  show(dot ? +dot : Math.round(((event.clientX - left) / width) * lastPly));
}
$("#plot").addEventListener("pointerdown", scrub);
$("#plot").addEventListener("pointermove", scrub);

const showLinkedPly = () => show(parseInt(location.hash.slice(1), 10) || 0);
window.addEventListener("hashchange", showLinkedPly);
showLinkedPly();
