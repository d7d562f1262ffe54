// The flame graph: a button for each call path that is wide enough to see.
import {report} from "./data.js";
import {addKeys, addTip, byId, colorOf, element, timeText} from "./parts.js";

const FLAME = {height: 22, narrowest: 0.002, deepest: 64};

export class FlameGraph {
    constructor() {
        this.view = byId("flame");
        this.nodes = report.flames[0].nodes;
        /** @type {number[][]} */
        this.children = [];
        /** @type {Map<number, HTMLButtonElement>} */
        this.buttons = new Map();
        this.focused = 0;
        addKeys(this.view, {
            ArrowUp: () => this.focus(this.nodes[this.focused][0]),
            ArrowDown: () => this.focus(this.children[this.focused][0]),
            ArrowLeft: () => this.focusSibling(-1),
            ArrowRight: () => this.focusSibling(1),
            Escape: () => this.widen(0),
        });
        addTip(this.view, ({target}) => target instanceof HTMLButtonElement ? target.ariaLabel ?? "" : "");
        const kinds = report.flames.map(({title}, index) => element("button", {type: "button", onclick: () => this.show(index)}, title));
        byId("flame-kinds").append(...(kinds.length > 1 ? kinds : []));
        this.show(0);
    }

    /** @param {number} flame */
    show(flame) {
        this.nodes = report.flames[flame].nodes;
        this.children = this.nodes.map(() => []);
        this.nodes.slice(1).forEach(([parent], index) => this.children[parent].push(index + 1));
        [...byId("flame-kinds").children].forEach((button, index) => button.setAttribute("aria-pressed", `${index === flame}`));
        this.draw(0);
    }

    /** @param {number} node */
    focus(node) {
        this.buttons.get(node)?.focus();
    }

    /** @param {number} by */
    focusSibling(by) {
        const siblings = this.children[this.nodes[this.focused][0]];
        if (this.focused)
            this.focus(siblings[siblings.indexOf(this.focused) + by]);
    }

    /** @param {number} node */
    widen(node) {
        this.draw(node);
        this.focus(node);
    }

    /**
     * @param {number} node
     * @param {number} depth
     * @param {number} left
     * @param {number} width both as parts of 1
     */
    addButton(node, depth, left, width) {
        const [, name, total, self] = this.nodes[node];
        const share = (100 * total / this.nodes[0][2]).toFixed(1);
        const button = element("button", {
            type: "button", tabIndex: node === this.focused ? 0 : -1, onclick: () => this.widen(node),
            ariaLabel: `${report.names[name]}\n${timeText(total)}, ${share}%; its own ${timeText(self)}`,
            onfocus: () => {
                this.buttons.get(this.focused)?.setAttribute("tabindex", "-1");
                button.tabIndex = 0;
                this.focused = node;
            },
        }, width > 0.02 ? `${report.names[name]} \u00b7 ${share}%` : "");
        Object.assign(button.style, {left: `${100 * left}%`, width: `${100 * width}%`, top: `${depth * FLAME.height}px`,
            background: node ? colorOf(name) : "var(--line)"});
        this.buttons.set(node, button);
    }

    /** @param {number} root */
    draw(root) {
        const above = [];
        let deepest = 0;
        for (let node = root; node; node = this.nodes[node][0])
            above.unshift(this.nodes[node][0]);
        above.splice(1, above.length - FLAME.deepest / 4);
        this.focused = root;
        this.buttons.clear();
        above.forEach((node, depth) => this.addButton(node, depth, 0, 1));
        const due = [{node: root, depth: above.length, left: 0}];
        for (const {node, depth, left} of due) {
            let next = left;
            this.addButton(node, depth, left, this.nodes[node][2] / this.nodes[root][2]);
            deepest = depth;
            for (const child of depth < FLAME.deepest ? this.children[node] : []) {
                const width = this.nodes[child][2] / this.nodes[root][2];
                if (width >= FLAME.narrowest)
                    due.push({node: child, depth: depth + 1, left: next});
                next += width;
            }
        }
        this.view.style.height = `${(deepest + 1) * FLAME.height}px`;
        this.view.replaceChildren(...this.buttons.values());
    }
}
