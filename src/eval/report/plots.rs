//! Plots as inline SVG, so that the report needs no script.

use maud::{Markup, html};

use crate::eval::stats::{Interval, Reliability};
use crate::sim::rounded;

const SIZE: [f64; 2] = [440.0, 280.0];
/// Left, right, bottom and top of the plotting area.
const AREA: [f64; 4] = [48.0, 424.0, 236.0, 14.0];

/// `[x, y]` and the interval of y.
pub type Mark = ([f64; 2], Option<Interval>);

pub struct Series {
    pub colour: &'static str,
    pub dashed: bool,
    pub marks: Vec<Mark>,
}

/// A value and its interval on a line from `range[0]` to `range[1]`, with a tick at zero if that lies between.
pub fn whisker(value: Option<f64>, interval: Option<Interval>, range: Interval, colour: &str) -> Markup {
    let x = |value: f64| format!("{:.1}%", 100.0 * ((value - range[0]) / (range[1] - range[0])).clamp(0.0, 1.0));
    html! {
        svg.whisker aria-hidden="true" color=(colour) {
            line.rail x1="0" x2="100%" y1="8" y2="8" {}
            @if range[0] < 0.0 { line.zero x1=(x(0.0)) x2=(x(0.0)) y1="0" y2="16" {} }
            @if let Some(value) = value {
                @if let Some([low, high]) = interval { line.span x1=(x(low)) x2=(x(high)) y1="8" y2="8" {} }
                circle cx=(x(value)) cy="8" r="4" {}
            }
        }
    }
}

/// The least of 1, 2 or 5 times a power of ten that cuts `most` into at most five parts.
fn tick_step(most: f64) -> f64 {
    let unit = 10f64.powf((most / 5.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|multiple| multiple * unit).find(|step| step * 5.0 >= most).unwrap_or(10.0 * unit)
}

/// Both axes start at zero.
pub fn lines(series: &[Series], [x_title, y_title]: [&str; 2]) -> Markup {
    let marks = || series.iter().flat_map(|series| &series.marks);
    let [x_ticks, y_ticks] = [0, 1].map(|axis| {
        let most = marks().map(|(point, _)| point[axis]).fold(1.0, f64::max);
        let step = tick_step(most);
        (0..=(most / step - 1e-9).ceil() as u32).map(|tick| rounded(f64::from(tick) * step)).collect::<Vec<_>>()
    });
    let [left, right, bottom, top] = AREA;
    let x = |value: f64| rounded(left + (right - left) * value / x_ticks[x_ticks.len() - 1]);
    let y = |value: f64| rounded(bottom + (top - bottom) * (value / y_ticks[y_ticks.len() - 1]).clamp(0.0, 1.0));
    html! {
        svg.plot viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } role="img" aria-label={ (y_title) " against " (x_title) } {
            @for &tick in &y_ticks {
                line.grid x1=(left) x2=(right) y1=(y(tick)) y2=(y(tick)) {}
                text x=(left - 8.0) y=(y(tick) + 4.0) text-anchor="end" { (tick) }
            }
            @for &tick in &x_ticks { text x=(x(tick)) y=(bottom + 18.0) text-anchor="middle" { (tick) } }
            text x=((left + right) / 2.0) y=(SIZE[1] - 6.0) text-anchor="middle" { (x_title) }
            text transform={ "translate(11 " ((top + bottom) / 2.0) ") rotate(-90)" } text-anchor="middle" { (y_title) }
            @for Series { colour, dashed, marks } in series {
                g color=(colour) {
                    polyline.dashed[*dashed] points={ @for ([a, b], _) in marks { (x(*a)) "," (y(*b)) " " } } {}
                    @for &([a, b], interval) in marks {
                        @if let Some([low, high]) = interval {
                            line.span x1=(x(a)) x2=(x(a)) y1=(y(low)) y2=(y(high)) {}
                            circle cx=(x(a)) cy=(y(b)) r="3.5" { title { (rounded(a)) ": " (rounded(b)) } }
                        }
                    }
                }
            }
        }
    }
}

/// A well calibrated yes-or-no answer lies on the dashed diagonal.
pub fn reliability(bins: &[Reliability], colour: &'static str, titles: [&str; 2]) -> Markup {
    let marks = bins.iter().map(|bin| ([bin.mean_probability, bin.true_rate], Some(bin.true_ci)));
    let ideal = Series { colour: "#55657d", dashed: true, marks: vec![([0.0; 2], None), ([1.0; 2], None)] };
    let measured = Series { colour, dashed: false, marks: marks.collect() };
    lines(&[ideal, measured], titles)
}

/// A run's way from above, north up, from a ring to a dot.
pub fn track(points: &[[f64; 2]], colour: &str) -> Markup {
    let extent = |axis: usize| points.iter().fold([f64::MAX, f64::MIN], |[a, b], p| [a.min(p[axis]), b.max(p[axis])]);
    let ([west, east], [south, north]) = (extent(0), extent(1));
    let scale = 84.0 / (east - west).max(north - south).max(10.0);
    let place =
        |[x, y]: [f64; 2]| [x - (west + east) / 2.0, (south + north) / 2.0 - y].map(|m| rounded(50.0 + m * scale));
    let points: Vec<[f64; 2]> = points.iter().copied().map(place).collect();
    html! {
        svg.track viewBox="0 0 100 100" color=(colour) role="img" aria-label="The way that it took, from above" {
            polyline points={ @for [x, y] in &points { (x) "," (y) " " } } {}
            @if let Some((first, last)) = points.first().zip(points.last()) {
                circle.start cx=(first[0]) cy=(first[1]) r="3" {}
                circle cx=(last[0]) cy=(last[1]) r="3" {}
            }
        }
    }
}
