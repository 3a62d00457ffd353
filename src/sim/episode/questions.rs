//! Asking questions and judging their answers. Nothing else decides whether an answer applies.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::{Episode, Phase};
use crate::input::one_line;
use crate::sim::{
    Ask, Brain, BrainKind, Briefing, Candidate, Decision, DecisionStatus, Failure, FailureKind, Json, ModelReply,
    Observation, OnFailure, Output, PauseReason, Prompt, QuestionKind, Reading, Refusal, RefusalCode, Reply, Source,
    Ticket, Usage, World, seeded_rng, usd_from_nano,
};

#[derive(Clone)]
pub(super) struct Outstanding<W: World> {
    pub ticket: Ticket,
    pub source: Source,
    asked_tick: u32,
    situation: Arc<W::Situation>,
    candidates: Arc<[Candidate]>,
    rules_choice: String,
    request: Option<Json>,
    attempts: u32,
    /// Charged so far: the reservations, until the usage is known.
    nano_usd: u64,
    /// Whether this question added its brain to the tally's list, so that taking it back removes the brain too.
    began_turn: bool,
}

impl<W: World> Outstanding<W> {
    fn offers(&self, choice: &str) -> bool {
        self.candidates.iter().any(|candidate| candidate.offered && candidate.id == choice)
    }
}

impl<W: World> Episode<W> {
    pub(super) fn is_open(&self, ticket: Ticket) -> bool {
        self.outstanding.as_ref().is_some_and(|question| question.ticket == ticket)
    }

    pub(super) fn ask_if_due(&mut self, out: &mut Vec<Output>) {
        if self.outstanding.is_some() || !matches!(self.phase, Phase::Running) {
            return;
        }
        let steps_since_asked = self.last_asked_tick.map_or(u32::MAX, |asked| self.tick - asked);
        if !(self.must_ask || steps_since_asked > 0 && self.world.wants_decision(steps_since_asked)) {
            return;
        }
        let mut question = self.new_question();
        self.open(&mut question);
        out.push(Output::Ask(self.ask_of(&question)));
        self.outstanding = Some(question);
    }

    fn ask_of(&self, question: &Outstanding<W>) -> Ask {
        let prompt = || {
            let observe = self.observer_of(question);
            Prompt { observation: Some(Arc::new(move || observe().in_slots(&W::INFO))), ..self.prompt_of(question) }
        };
        Ask {
            ticket: question.ticket,
            brain: self.setup.brain.clone(),
            source: question.source,
            seed: self.setup.seed,
            candidates: question.candidates.clone(),
            rules_choice: question.rules_choice.clone(),
            prompt: matches!(question.source, Source::Model | Source::Matcher).then(prompt),
            instruction_chars: self.setup.instructions.chars().count(),
        }
    }

    /// Lets Rules go on from here as though it had always been in charge, and gives the question that is open.
    pub(super) fn hand_to_rules(&mut self) -> Option<Ask> {
        self.setup.brain = Brain::rules();
        if matches!(self.phase, Phase::Paused(_)) {
            self.phase = Phase::Running;
        }
        if self.must_ask {
            self.ask_if_due(&mut Vec::new());
        }
        self.outstanding.as_mut()?.source = Source::Rules;
        self.outstanding.as_ref().map(|question| self.ask_of(question))
    }

    fn new_question(&self) -> Outstanding<W> {
        let situation = self.world.situation();
        let candidates = W::candidates(&situation);
        let source = match self.setup.brain.kind {
            BrainKind::Rules => Source::Rules,
            BrainKind::Random => Source::Random,
            BrainKind::Matcher => Source::Matcher,
            BrainKind::Oracle => Source::Oracle,
            BrainKind::Model if candidates.iter().filter(|candidate| candidate.offered).count() < 2 => Source::Local,
            BrainKind::Model => Source::Model,
        };
        Outstanding {
            ticket: Ticket { epoch: self.setup.epoch, seq: 0 },
            source,
            asked_tick: self.tick,
            rules_choice: W::rules(&situation),
            situation: situation.into(),
            candidates: candidates.into(),
            request: None,
            attempts: 0,
            nano_usd: 0,
            began_turn: false,
        }
    }

    fn open(&mut self, question: &mut Outstanding<W>) {
        self.last_seq += 1;
        self.last_asked_tick = Some(self.tick);
        self.must_ask = false;
        question.ticket = Ticket { epoch: self.setup.epoch, seq: self.last_seq };
        let in_charge = if question.source == Source::Hand { "hand" } else { &self.setup.brain.name };
        question.began_turn = !self.tally.brains.iter().any(|brain| brain == in_charge);
        if question.began_turn {
            self.tally.brains.push(in_charge.to_owned());
        }
    }

    /// Under `scene` the options are always shuffled, as a world may list the likeliest first.
    fn shuffle_seed(&self) -> Option<u64> {
        self.setup.shuffle_seed.or((self.setup.briefing == Briefing::Scene).then_some(self.setup.seed))
    }

    pub(super) fn observer_of(&self, question: &Outstanding<W>) -> impl Fn() -> Observation + use<W> {
        let (situation, seed, seq) = (question.situation.clone(), self.shuffle_seed(), question.ticket.seq);
        move || {
            let mut observation = W::observation(&situation);
            if let Some(seed) = seed {
                observation.options.shuffle(&mut seeded_rng(seed, seq.into()));
            }
            observation
        }
    }

    pub(super) fn prompt_of(&self, question: &Outstanding<W>) -> Prompt {
        let mut prompt = W::prompt(&question.situation, &self.setup.wording, &self.setup.instructions);
        if let Some(seed) = self.shuffle_seed() {
            let mut rng = seeded_rng(seed, question.ticket.seq.into());
            for choice in prompt.questions.values_mut().filter(|asked| asked.kind == QuestionKind::Choice) {
                let mut options: Vec<_> = choice.options.drain(..).collect();
                options.shuffle(&mut rng);
                choice.options.extend(options);
            }
        }
        prompt.without_settled_questions()
    }

    /// Raises the epoch, so that the answer to the outstanding question can never apply.
    pub(super) fn void_question(&mut self, because: &str, out: &mut Vec<Output>) {
        self.setup.epoch = self.setup.epoch.wrapping_add(1);
        let Some(question) = self.outstanding.take() else { return };
        self.must_ask = true;
        self.tally.stale += 1;
        out.push(Output::Cancel);
        let decision = Decision { reason: Some(because.into()), ..self.describe(&question, DecisionStatus::Stale) };
        out.push(Output::Decided(Box::new(decision)));
    }

    /// Takes the outstanding question back as though it had never been asked, unless a request has left for it.
    pub(super) fn withdraw_question(&mut self, out: &mut Vec<Output>) -> Result<(), Refusal> {
        if self.outstanding.is_none() && !self.must_ask {
            return Err(Refusal::new(RefusalCode::WrongStatus, "A run can be forked only at a decision."));
        }
        let Some(question) = self.outstanding.take_if(|question| question.attempts == 0) else {
            self.void_question("the run was forked", out);
            return Ok(());
        };
        if question.began_turn {
            self.tally.brains.pop();
        }
        self.setup.epoch = self.setup.epoch.wrapping_add(1);
        self.last_seq -= 1;
        self.must_ask = true;
        Ok(())
    }

    pub(super) fn count_attempt(&mut self, ticket: Ticket, reserved_nano_usd: u64, request: Option<Json>) {
        self.tally.requests = self.tally.requests.saturating_add(1);
        self.charge(0, reserved_nano_usd);
        if let Some(question) = self.outstanding.as_mut().filter(|question| question.ticket == ticket) {
            question.request = request.or(question.request.take());
            question.attempts = question.attempts.saturating_add(1);
            question.nano_usd = question.nano_usd.saturating_add(reserved_nano_usd);
        }
    }

    pub(super) fn clear_spending(&mut self) {
        (self.tally.requests, self.tally.input_tokens, self.tally.output_tokens) = (0, 0, 0);
        self.charge(self.spent_nano_usd, 0);
    }

    fn charge(&mut self, refund_nano_usd: u64, nano_usd: u64) {
        self.spent_nano_usd = self.spent_nano_usd.saturating_sub(refund_nano_usd).saturating_add(nano_usd);
        self.tally.cost_usd = usd_from_nano(self.spent_nano_usd);
    }

    /// Replaces the question's reservations with what it really cost.
    fn settle_usage(&mut self, question: &mut Outstanding<W>, usage: Usage) -> Decision {
        self.charge(std::mem::replace(&mut question.nano_usd, usage.nano_usd), usage.nano_usd);
        self.tally.input_tokens = self.tally.input_tokens.saturating_add(usage.input_tokens);
        self.tally.output_tokens = self.tally.output_tokens.saturating_add(usage.output_tokens);
        Decision {
            latency_ms: usage.latency_ms,
            simulated_latency_ms: usage.simulated_latency_ms,
            output_tokens: Some(usage.output_tokens).filter(|&tokens| tokens > 0),
            input_tokens: Some(usage.input_tokens),
            ..self.describe(question, DecisionStatus::Failed)
        }
    }

    pub(super) fn take_answer(&mut self, reply: Reply, out: &mut Vec<Output>) {
        let Some(mut question) = self.outstanding.take() else { return };
        let from_model = matches!(reply, Reply::Model(_));
        let (choice, decision) = match reply {
            Reply::Control(choice) => (Some(choice), self.describe(&question, DecisionStatus::Failed)),
            Reply::Model(reply) => self.read_model_reply(&mut question, *reply),
        };
        match choice {
            Some(choice) if question.offers(&choice) && from_model == (question.source == Source::Model) => {
                if from_model {
                    self.fallbacks_in_a_row = 0;
                }
                self.carry_out(&question, choice, decision, out);
            }
            _ => {
                let message = format!("{} picked a move that was not on offer.", self.setup.brain.name);
                self.fail(
                    &question,
                    decision,
                    Failure::new(FailureKind::BrokenReply, message),
                    W::INFO.on_failure,
                    out,
                );
            }
        }
    }

    fn read_model_reply(&mut self, question: &mut Outstanding<W>, reply: ModelReply) -> (Option<String>, Decision) {
        let mut decision = self.settle_usage(question, reply.usage);
        if let Some(Reading::Choice { probabilities, confidence, .. }) = reply.answers.get(W::INFO.choice_question) {
            (decision.probabilities, decision.confidence) = (Some(probabilities.clone()), Some(*confidence));
        }
        decision.letter_mass = reply.letter_mass;
        let choice = W::resolve(&question.situation, &reply.answers);
        (choice, Decision { model: Some(reply.model), answers: Some(reply.answers), reply: reply.body, ..decision })
    }

    pub(super) fn take_failure(&mut self, failure: Failure, policy: OnFailure, out: &mut Vec<Output>) {
        let Some(mut question) = self.outstanding.take() else { return };
        let decision = self.settle_usage(&mut question, failure.usage);
        self.fail(&question, decision, failure, policy, out);
    }

    fn fail(
        &mut self,
        question: &Outstanding<W>,
        decision: Decision,
        Failure { kind, message, .. }: Failure,
        policy: OnFailure,
        out: &mut Vec<Output>,
    ) {
        self.tally.failed += 1;
        let decision = Decision { failure: Some(kind), reason: Some(message.clone()), ..decision };
        if let OnFailure::RulesFallback { max_in_a_row } = policy
            && !kind.is_lasting()
            && self.fallbacks_in_a_row < max_in_a_row
        {
            self.fallbacks_in_a_row += 1;
            self.tally.fallbacks += 1;
            let (probabilities, confidence, answers) = (None, None, None);
            let source = Source::Fallback;
            let decision = Decision { brain: "rules".into(), source, probabilities, confidence, answers, ..decision };
            return self.carry_out(question, question.rules_choice.clone(), decision, out);
        }
        out.push(Output::Decided(Box::new(decision)));
        self.fallbacks_in_a_row = 0;
        self.must_ask = true;
        self.pause_for(if kind.is_budget() { PauseReason::OutOfBudget } else { PauseReason::ModelFailed }, message);
    }

    pub(super) fn choose_by_hand(&mut self, choice: String, out: &mut Vec<Output>) -> Result<(), Refusal> {
        if !self.must_ask && self.outstanding.is_none() {
            return Err(Refusal::new(
                RefusalCode::WrongStatus,
                "No decision is open. Fork a record to pick a move by hand.",
            ));
        }
        let mut question = Outstanding { source: Source::Hand, ..self.new_question() };
        if !question.offers(&choice) {
            return Err(Refusal::new(RefusalCode::Refused, format!("\"{}\" is not on offer.", one_line(&choice, 60))));
        }
        self.void_question("a move was picked by hand", out);
        self.open(&mut question);
        let decision = self.describe(&question, DecisionStatus::Applied);
        self.carry_out(&question, choice, decision, out);
        Ok(())
    }

    fn carry_out(&mut self, question: &Outstanding<W>, choice: String, mut decision: Decision, out: &mut Vec<Output>) {
        self.tally.decisions += 1;
        self.digest.bytes(choice.as_bytes());
        self.count("chose", &choice);
        decision.status = match self.world.apply(&question.situation, &choice, decision.confidence, &mut self.effects) {
            Ok(()) => DecisionStatus::Applied,
            Err(reason) => {
                self.tally.held += 1;
                decision.reason = Some(reason);
                DecisionStatus::Held
            }
        };
        decision.choice = Some(choice);
        out.push(Output::Decided(Box::new(decision)));
    }

    fn describe(&self, question: &Outstanding<W>, status: DecisionStatus) -> Decision {
        let asked_model = question.source == Source::Model;
        Decision {
            seq: question.ticket.seq,
            asked_tick: question.asked_tick,
            tick: self.tick,
            brain: match question.source {
                Source::Local => "local".into(),
                Source::Hand => "hand".into(),
                _ => self.setup.brain.name.clone(),
            },
            source: question.source,
            status,
            choice: None,
            reason: None,
            failure: None,
            rules_choice: question.rules_choice.clone(),
            instructions_version: self.instructions_version,
            candidates: question.candidates.clone(),
            situation: self.observed.then(|| Json::of(&question.situation)),
            truths: W::truths(&question.situation).into_iter().map(|(id, truth)| (id.into(), truth)).collect(),
            model: None,
            probabilities: None,
            confidence: None,
            answers: None,
            letter_mass: Default::default(),
            latency_ms: None,
            simulated_latency_ms: None,
            requests: asked_model.then_some(question.attempts),
            input_tokens: None,
            output_tokens: None,
            cost_usd: asked_model.then(|| usd_from_nano(question.nano_usd)),
            request: question.request.clone(),
            reply: None,
        }
    }
}
