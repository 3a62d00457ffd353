//! Matcher: a learner that sees the options' ids and texts, and neither the state nor the question.
//!
//! It is a softmax over the options, fitted to what Rules picks on the bundled maps. Its features are each option's
//! words, its numbers and how they rank among the others', its place in the list, and which other moves are offered.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use indexmap::IndexMap;
use parking_lot::Mutex;
use rand::seq::SliceRandom;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::config::WorldConfig;
use crate::maps::Catalogue;
use crate::sim::{
    Ask, Brain, Json, MAX_SEED, Prompt, Run, Scenario, Setup, Stepper, Turn, WorldInfo, fits, seeded_rng,
};
use crate::worlds::world_named;

const WEIGHTS: usize = 1 << 16;
const EXAMPLES: usize = 4000;
const EPOCHS: usize = 6;
const LEARNING_RATE: f32 = 0.3;
/// How many worlds, briefings and wordings it keeps a fit for.
const MAX_FITS: usize = 64;

type Fit = Arc<OnceLock<Arc<Matcher>>>;
static FITS: LazyLock<Mutex<HashMap<u64, Fit>>> = LazyLock::new(Mutex::default);

/// One option, as the indices of its weights with their values.
type Features = Vec<(u16, f32)>;

/// One pick to learn from.
pub struct Example {
    options: Vec<Features>,
    picked: usize,
}

impl Example {
    pub fn new(prompt: &Prompt, choice: &str, world: &WorldInfo) -> Option<Self> {
        let options = &prompt.questions.get(world.choice_question)?.options;
        Some(Self { picked: options.get_index_of(choice)?, options: features(options, world) })
    }
}

pub struct Matcher {
    weights: Vec<f32>,
}

impl Matcher {
    /// The fit for this run's world, briefing, assist and wording. The first call for each takes a second or two.
    pub fn trained_for(run: &dyn Run) -> Arc<Self> {
        let (world, setup) = (run.world(), run.setup());
        let lesson = (world.name, setup.briefing, setup.assist, setup.shuffle_seed.is_some(), &setup.wording);
        let fit = {
            let mut fits = FITS.lock();
            if fits.len() >= MAX_FITS {
                fits.clear();
            }
            fits.entry(xxh3_64(Json::of(&lesson).text().as_bytes())).or_default().clone()
        };
        fit.get_or_init(|| Arc::new(Self::fitted(examples(world, setup).iter().collect()))).clone()
    }

    pub fn pick(&self, ask: &Ask, world: &WorldInfo) -> String {
        // A question with one option is not put into words.
        ask.prompt.as_ref().and_then(|prompt| self.best(prompt, world)).unwrap_or(&ask.rules_choice).clone()
    }

    pub fn best<'a>(&self, prompt: &'a Prompt, world: &WorldInfo) -> Option<&'a String> {
        let options = &prompt.questions.get(world.choice_question)?.options;
        let merits = features(options, world).into_iter().map(|option| self.merit(&option));
        Some(options.keys().zip(merits).min_by(|a, b| b.1.total_cmp(&a.1))?.0)
    }

    fn merit(&self, option: &Features) -> f32 {
        option.iter().map(|&(index, value)| self.weights[usize::from(index)] * value).sum()
    }

    /// AdaGrad on the log likelihood of the picks.
    pub fn fitted(mut examples: Vec<&Example>) -> Self {
        let (mut matcher, mut squares) = (Self { weights: vec![0.0; WEIGHTS] }, vec![1e-2_f32; WEIGHTS]);
        let mut rng = seeded_rng(0, 0);
        for _ in 0..EPOCHS {
            examples.shuffle(&mut rng);
            for Example { options, picked } in &examples {
                let merits: Vec<f32> = options.iter().map(|option| matcher.merit(option)).collect();
                let top = merits.iter().copied().fold(f32::MIN, f32::max);
                let odds: Vec<f32> = merits.iter().map(|merit| libm::expf(merit - top)).collect();
                let total: f32 = odds.iter().sum();
                for (place, option) in options.iter().enumerate() {
                    let error = f32::from(place == *picked) - odds[place] / total;
                    for &(index, value) in option.iter().filter(|_| error.abs() > 1e-3) {
                        let (index, gradient) = (usize::from(index), error * value);
                        squares[index] += gradient * gradient;
                        matcher.weights[index] += LEARNING_RATE * gradient / squares[index].sqrt();
                    }
                }
            }
        }
        matcher
    }
}

/// Rules' picks on the bundled maps, from the highest seeds down, which nobody evaluates on.
fn examples(world: &'static WorldInfo, like: &Setup) -> Vec<Example> {
    let kind = world_named(world.name).expect("it is a world");
    let (config, maps, mut examples) = (WorldConfig::built_in(kind), Catalogue::bundled(kind), Vec::new());
    for (map, seed) in maps.iter().cycle().zip((0..=MAX_SEED).rev()).take(EXAMPLES) {
        let (assist, briefing, wording) = (like.assist, like.briefing, like.wording.clone());
        let shuffle_seed = like.shuffle_seed.map(|_| seed);
        let scenario = Scenario { seed, assist, briefing, wording, shuffle_seed, ..config.scenario(map.clone()) };
        let mut stepper = Stepper::new(&scenario, Brain::rules(), false).expect("a bundled map can be run");
        while let Turn::Question(ask) = stepper.advance(|_| {}) {
            examples.extend(stepper.run().prompt().and_then(|prompt| Example::new(&prompt, &ask.rules_choice, world)));
            stepper.answer(&ask.rules_choice).expect("Rules picks a move that is on offer");
        }
        if examples.len() >= EXAMPLES {
            break;
        }
    }
    examples
}

fn features(options: &IndexMap<String, String>, world: &WorldInfo) -> Vec<Features> {
    let kind_of =
        |id: &String| xxh3_64(world.moves.iter().find(|kind| fits(kind, id)).map_or(&**id, |kind| kind).as_bytes());
    let mut kinds: Vec<u64> = options.keys().map(kind_of).collect();
    let texts: Vec<Text> = options.values().map(|text| Text::read(text)).collect();
    let own_kinds = kinds.clone();
    kinds.sort_unstable();
    kinds.dedup();
    let of_option = |(place, (text, &kind)): (usize, (&Text, &u64))| {
        let mut features = Features::new();
        let mut add = |name: &str, a: u64, b: u64, value: f32| {
            features.push((xxh3_64_with_seed(name.as_bytes(), a ^ b.rotate_left(17)) as u16, value));
        };
        add("kind", kind, 0, 1.0);
        add("place", place as u64, 0, 1.0);
        kinds.iter().for_each(|&other| add("beside", kind, other, 0.5));
        text.words.iter().for_each(|&word| add("word", word, 0, 0.5));
        text.words.array_windows().for_each(|&[first, second]| add("words", first, second, 0.5));
        for &(after, number) in &text.numbers {
            let rivals = || texts.iter().flat_map(|text| &text.numbers).filter(|rival| rival.0 == after);
            let (above, below) = (rivals().filter(|r| r.1 > number).count(), rivals().filter(|r| r.1 < number).count());
            add("above", after, above.min(3) as u64, 1.0);
            add("below", after, below.min(3) as u64, 1.0);
            add("size", after, 0, libm::log1pf(number.abs()));
            add("about", after ^ kind, (2.0 * libm::log1pf(number.abs())) as u64, 0.5);
        }
        features
    };
    texts.iter().zip(&own_kinds).enumerate().map(of_option).collect()
}

/// An option's text as hashes of its words, and its numbers, each with the word before it.
struct Text {
    words: Vec<u64>,
    numbers: Vec<(u64, f32)>,
}

impl Text {
    fn read(text: &str) -> Self {
        let (mut words, mut numbers) = (Vec::new(), Vec::new());
        for token in text.split_whitespace().map(|token| token.trim_matches(|c: char| !c.is_alphanumeric())) {
            match token.parse::<f32>().ok().filter(|number| number.is_finite()) {
                Some(number) => numbers.push((words.last().copied().unwrap_or(0), number)),
                None => words.push(xxh3_64(token.as_bytes())),
            }
        }
        Self { words, numbers }
    }
}
