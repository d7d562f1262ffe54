// What the page's views share. The capture's texts enter the page only as text nodes and on canvases.

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
}

/** @param {number} ns */
export function timeText(ns) {
    /** @type {[number, string][]} */
    const units = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"]];
    const [size, unit] = units.find(([least]) => Math.abs(ns) >= least * 0.9995) ?? [1, "ns"];
    const value = ns / size;
    return `${size === 1 || value >= 99.95 ? countText(Math.round(value)) : value.toPrecision(3)} ${unit}`;
}

/** @param {number} count */
export function countText(count) {
    return count.toLocaleString("en-US", {maximumSignificantDigits: Math.abs(count) < 1000 ? 4 : 21});
}

/**
 * The least of 1, 2, 5, 10 and so on that is at least this.
 * @param {number} least
 */
export function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
    return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * A name has one hue in all views. None is red, which is for hitches.
 * @param {number} name
 */
export function hueOf(name) {
    return 25 + (name * 111 + 80) % 290;
}

/** @param {number} name */
export function colorOf(name) {
    return `hsl(${hueOf(name)} var(--saturation) var(--lightness))`;
}

/**
 * Sizes and clears a canvas. `tone` gives one of the style sheet's colours.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
export function blankCanvas(canvas, height) {
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const style = getComputedStyle(canvas);
    canvas.style.height = `${height}px`;
    const width = canvas.clientWidth;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.textBaseline = "middle";
    return {pen, width, tone: (/** @type {string} */ name) => style.getPropertyValue(`--${name}`)};
}

/**
 * Shows what `describe` says of the place under the pointer, unless that is empty.
 * @param {HTMLElement} view
 * @param {(event: PointerEvent) => string} describe
 */
export function addTip(view, describe) {
    const tip = byId("tip");
    view.addEventListener("pointermove", (event) => {
        tip.textContent = describe(event);
        tip.hidden = !tip.textContent;
        tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
        tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight)}px`;
    });
    view.addEventListener("pointerleave", () => {
        tip.hidden = true;
    });
}

/**
 * @param {HTMLElement} view
 * @param {Record<string, () => void>} actions by key
 */
export function addKeys(view, actions) {
    view.addEventListener("keydown", (event) => {
        const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
        if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
            event.preventDefault();
            action();
        }
    });
}
