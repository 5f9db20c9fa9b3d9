"use strict";

// Mercator, because it keeps circles round everywhere. Map units are metres at the equator.
const EARTH_RADIUS_M = 6378137;
const RADIANS = Math.PI / 180;
const HINT = "Drag to move. Double-click, or Ctrl and scroll, to zoom. Point at a dot for its details. North is up.";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Longitudes are counted from the view's first point, so the antimeridian splits nothing.
function project(view) {
  const shapes = view.layers.flatMap((layer) => layer.shapes);
  const origin = shapes.length ? shapes[0].at[0][0] : 0;
  for (const shape of shapes) {
    shape.points = shape.at.map(([lon, lat]) => [
      EARTH_RADIUS_M * RADIANS * (((lon - origin + 540) % 360) - 180),
      -EARTH_RADIUS_M * Math.asinh(Math.tan(RADIANS * Math.max(-89.99, Math.min(89.99, lat)))),
    ]);
  }
}

const stretchAt = (y) => Math.cosh(y / EARTH_RADIUS_M);

class MapFigure {
  constructor(figure) {
    this.views = JSON.parse(figure.querySelector("script").textContent);
    this.canvas = figure.querySelector("canvas");
    this.readout = figure.querySelector(".readout");
    this.switches = element("span", {});
    const picker = element("select", { onchange: () => this.show(this.views[picker.selectedIndex]), ariaLabel: "View" });
    picker.append(...this.views.map((view) => element("option", {}, view.name)));
    const button = (name, onclick) => element("button", { onclick }, name);
    figure.querySelector(".controls").append(
      picker, button("+", () => this.zoom(2)), button("−", () => this.zoom(0.5)), button("Fit", () => this.fit()),
      this.switches,
    );
    this.listen();
    if (this.views.length) this.show(this.views[0]);
  }

  listen() {
    this.canvas.onpointerdown = (event) => this.canvas.setPointerCapture(event.pointerId);
    this.canvas.onpointermove = (event) => {
      if (!event.buttons) return this.describe(event.offsetX, event.offsetY);
      this.x -= event.movementX / this.scale;
      this.y -= event.movementY / this.scale;
      this.draw();
    };
    this.canvas.ondblclick = (event) => this.zoom(2, event);
    this.canvas.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.3 : 1 / 1.3, event);
    };
    window.addEventListener("resize", () => this.view && this.draw());
  }

  show(view) {
    this.view = view;
    project(view);
    this.switches.replaceChildren(...view.layers.map((layer) => {
      const onchange = () => { layer.isHidden = !layer.isHidden; this.draw(); };
      const swatch = element("i", {});
      swatch.style.background = layer.colour;
      return element("label", {}, element("input", { type: "checkbox", checked: !layer.isHidden, onchange }), swatch, layer.name);
    }));
    this.readout.textContent = HINT;
    this.fit();
  }

  visibleLayers() {
    return this.view.layers.filter((layer) => !layer.isHidden);
  }

  fit() {
    let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const layer of this.visibleLayers().filter((each) => !each.is_background)) {
      for (const [x, y] of layer.shapes.flatMap((shape) => shape.points)) {
        [left, right, top, bottom] = [Math.min(left, x), Math.max(right, x), Math.min(top, y), Math.max(bottom, y)];
      }
    }
    if (left > right) left = right = top = bottom = 0;
    [this.x, this.y] = [(left + right) / 2, (top + bottom) / 2];
    this.scale = 0.88 * Math.min(this.canvas.clientWidth / (right - left + 50), this.canvas.clientHeight / (bottom - top + 50));
    this.draw();
  }

  zoom(factor, pointer) {
    if (pointer) {
      this.x += (pointer.offsetX - this.canvas.clientWidth / 2) / this.scale * (1 - 1 / factor);
      this.y += (pointer.offsetY - this.canvas.clientHeight / 2) / this.scale * (1 - 1 / factor);
    }
    this.scale *= factor;
    this.draw();
  }

  onScreen([x, y]) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  }

  describe(pointerX, pointerY) {
    let [nearest, reach] = [HINT, 12];
    for (const shape of this.visibleLayers().flatMap((layer) => layer.shapes).filter((each) => each.tooltip)) {
      const [x, y] = this.onScreen(shape.points[0]);
      const distance = Math.hypot(x - pointerX, y - pointerY);
      if (distance < reach) [nearest, reach] = [shape.tooltip, distance];
    }
    this.readout.textContent = nearest;
  }

  draw() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "13px system-ui, sans-serif";
    pen.lineJoin = "round";
    for (const layer of this.visibleLayers()) {
      pen.strokeStyle = pen.fillStyle = layer.colour;
      for (const shape of layer.shapes) this.drawShape(pen, shape);
    }
    this.drawScaleBar(pen);
  }

  drawShape(pen, shape) {
    const points = shape.points.map((point) => this.onScreen(point));
    const [x, y] = points[0];
    pen.beginPath();
    pen.lineWidth = shape.line ?? 1;
    pen.globalAlpha = shape.area ?? ("circle" in shape ? 0.3 : 0.85);
    if ("dot" in shape) pen.arc(x, y, shape.dot, 0, 2 * Math.PI);
    else if ("circle" in shape) pen.arc(x, y, shape.circle * stretchAt(shape.points[0][1]) * this.scale, 0, 2 * Math.PI);
    else for (const point of points) pen.lineTo(...point);
    if ("dot" in shape || "area" in shape) pen.fill();
    else pen.stroke();
    if (shape.label) pen.fillText(shape.label, x + shape.dot + 4, y + 4);
  }

  drawScaleBar(pen) {
    const pixelsPerMetre = this.scale * stretchAt(this.y);
    const decade = 10 ** Math.floor(Math.log10(160 / pixelsPerMetre));
    const metres = decade * [5, 2, 1].find((multiple) => decade * multiple * pixelsPerMetre <= 160.01);
    pen.globalAlpha = 1;
    pen.fillStyle = "#222";
    pen.fillRect(14, this.height - 16, metres * pixelsPerMetre, 3);
    pen.fillText(metres >= 1000 ? `${metres / 1000} km` : `${+metres.toPrecision(1)} m`, 14, this.height - 22);
  }
}

for (const figure of document.querySelectorAll("figure.map")) new MapFigure(figure);
