// The chart of frame times, with the budget and the hitches.
import {report} from "./data.js";
import {addKeys, addTip, blankCanvas, byId, countText, roundStep, timeText} from "./parts.js";

/** @typedef {import("./data.js").Hitch} Hitch */

const CHART = {height: 190, left: 60, top: 16, bottom: 168, reach: 12};

export class Chart {
    /** @param {(hitch: Hitch) => void} choose */
    constructor(choose) {
        const inOrder = [...report.hitches].sort((a, b) => a.frame - b.frame);
        const step = (/** @type {number} */ by) => {
            const next = inOrder[inOrder.findIndex((hitch) => hitch === this.chosen) + by];
            if (next)
                choose(next);
        };
        this.canvas = /** @type {HTMLCanvasElement} */ (byId("chart"));
        /** @type {Hitch | undefined} */
        this.chosen = undefined;
        this.barWidth = 1;
        addKeys(this.canvas, {ArrowLeft: () => step(-1), ArrowRight: () => step(1)});
        addTip(this.canvas, (event) => this.describe(event.offsetX));
        this.canvas.addEventListener("click", (event) => {
            const hitch = this.hitchNear(event.offsetX);
            if (hitch)
                choose(hitch);
        });
    }

    /** @param {number} bar */
    middleOf(bar) {
        return CHART.left + (bar + 0.5) * this.barWidth;
    }

    /**
     * Of those in one column of pixels, the worst.
     * @param {number} x
     */
    hitchNear(x) {
        const distance = (/** @type {Hitch} */ hitch) => Math.round(Math.abs(this.middleOf(hitch.bar) - x));
        return report.hitches.filter((hitch) => distance(hitch) <= Math.max(CHART.reach, this.barWidth / 2))
            .sort((a, b) => distance(a) - distance(b)).at(0);
    }

    /** @param {number} x */
    describe(x) {
        const hitch = this.hitchNear(x);
        const bar = report.frames.bars[Math.floor((x - CHART.left) / this.barWidth)];
        this.canvas.style.cursor = hitch ? "pointer" : "";
        if (hitch)
            return `Frame ${countText(hitch.frame)}: ${timeText(hitch.duration)}\n${hitch.title}`;
        return bar ? `Frame ${countText(bar[0])}: ${timeText(bar[1])}` : "";
    }

    draw() {
        const {pen, width, tone} = blankCanvas(this.canvas, CHART.height);
        const {bars, budget, max, median} = report.frames;
        // One very long frame must not flatten the rest.
        const highest = Math.max(Math.min(max, 12 * Math.max(median, budget)), budget * 1.15, 1);
        const yOf = (/** @type {number} */ ns) => CHART.bottom - Math.min(ns / highest, 1) * (CHART.bottom - CHART.top);
        this.barWidth = Math.min((width - CHART.left - 8) / bars.length, 40);
        pen.textAlign = "right";
        for (let ns = 0; ns <= highest; ns += roundStep(highest / 5)) {
            pen.fillStyle = tone("line");
            pen.fillRect(CHART.left, Math.round(yOf(ns)), width, 1);
            pen.fillStyle = tone("faint");
            pen.fillText(ns ? timeText(ns).replace(/\.0+ /, " ") : "0", CHART.left - 8, yOf(ns));
        }
        pen.textAlign = "center";
        for (let bar = 0, step = roundStep(110 / this.barWidth); bar < bars.length; bar += step)
            pen.fillText(countText(bars[bar][0]), this.middleOf(bar), CHART.bottom + 13);
        for (const isHitch of [0, 1]) {
            const thickness = Math.max(this.barWidth > 4 ? this.barWidth - 1 : Math.ceil(this.barWidth), 1 + isHitch);
            pen.fillStyle = tone(isHitch ? "hitch" : "bar");
            bars.forEach(([, ns, hasHitch], bar) => {
                if (hasHitch === isHitch)
                    pen.fillRect(Math.round(this.middleOf(bar) - thickness / 2), yOf(ns), thickness, CHART.bottom - yOf(ns));
            });
        }
        pen.strokeStyle = tone("text");
        for (const hitch of report.hitches) {
            pen.beginPath();
            pen.arc(this.middleOf(hitch.bar), yOf(hitch.duration), hitch === this.chosen ? 5.5 : 3, 0, 2 * Math.PI);
            pen.fill();
            if (hitch === this.chosen)
                pen.stroke();
        }
        const lineY = Math.round(yOf(budget || median)) + 0.5;
        pen.setLineDash([5, 4]);
        pen.stroke(new Path2D(`M${CHART.left} ${lineY}H${width}`));
        pen.fillStyle = tone("text");
        pen.textAlign = "left";
        pen.fillText(`${budget ? "budget" : "typical"} ${timeText(budget || median)}`, CHART.left + 6, lineY - 9);
    }
}
