"""The step loop: look, recall, decide, act, wait, verify, remember."""

import time
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from memw_nb.agent import correcting
from memw_nb.agent.body import QUIET, Body
from memw_nb.agent.course import USUAL_SECONDS, Course
from memw_nb.agent.deciding import as_policies, decide
from memw_nb.agent.decisions import Ask
from memw_nb.agent.following import Follower
from memw_nb.agent.guard import Guard
from memw_nb.agent.journal import Journal
from memw_nb.agent.params import Params
from memw_nb.agent.plan import Plan, words_of
from memw_nb.agent.policies import Policy
from memw_nb.agent.sight import Sight
from memw_nb.agent.situation import Situation
from memw_nb.agent.working import STEP, History, Proposal, RunStep
from memw_nb.perception.targets import action_in_words
from memw_nb.recorder.passwords import is_secret
from memw_nb.sessions.actions import Action, Type, Wait
from memw_nb.sessions.tree import is_whole

if TYPE_CHECKING:
    from memw_nb.agent.agent import Agent

RECALLED = 5
MOST_TRIES = 2
SECOND_LOOK = 1.0


class Loop:
    def __init__(
        self, agent: "Agent", task: str, plan: Plan, params: Params, learn: bool, cancelled: Callable[[], bool]
    ) -> None:
        self.agent, self.task, self.params, self.history = agent, task, params, History()
        memory, app = agent.memory, plan.routes[-1][0].shown.app if plan.routes else None
        self.body = Body(agent.desktop, memory, params, plan.varying | words_of(params.given.values()), cancelled)
        # What was shown from pixels is best compared with pixels.
        self.body.uses_tree = not plan.routes or any(is_whole(r[0].shown.before.frame.tree) for r in plan.routes)
        self.course = Course(memory, plan, Journal(memory if learn else None, task, app))
        self.guard = Guard(memory, agent._destructive, learn, agent._approved)
        self.policies: list[Policy] | None = None
        """Those of this run alone; else the agent's are asked."""
        self._tries: Counter[object] = Counter()
        self._deciding = self._looked = 0.0

    def propose(self, sight: Sight) -> Proposal:
        """Recall what was done on screens like this one, and let the policies choose."""
        began, memory, course = time.perf_counter(), self.agent.memory, self.course
        course.review(sight)
        recalled = memory.recall(sight.screen, RECALLED)
        select_all = getattr(self.agent.desktop, "select_all", "ctrl+a")
        follower = Follower(
            memory, course.plan, sight, recalled, self.params.public, course.place, self.history, select_all
        )
        situation = Situation(self.task, follower, self.params.public, lambda: self.agent.states)
        proposal = decide(self.policies or as_policies(self.agent.policy), situation, self.params, self.guard)
        self._deciding += time.perf_counter() - began
        return self._unless_looping(proposal)

    def perform(self, proposal: Proposal, action: Action, before: Sight) -> RunStep:
        """Act, wait for the change that memory expects, and keep how it went."""
        course, intent = self.course, proposal._intent
        self._tries[_try_of(proposal)] += 1
        expected = course.expect(intent, action, before)
        usual = intent.cue.usual_seconds if intent and intent.kind == STEP else USUAL_SECONDS
        step, after = self.act(proposal, action, before, lambda s: course.can_go_on(intent, expected, before, s), usual)
        course.conclude(step, intent, expected, (before, after))
        return step

    def correct(self, proposal: Proposal, action: Action, before: Sight) -> RunStep:
        """Do a person's action in place of the proposal, and learn from it."""
        action = correcting.as_parameter(self.params.concealed(action), before.screen, self.params.public)
        step, after = self.act(proposal, action, before, lambda _: True, USUAL_SECONDS + 0.3, quiet=0.4)
        if isinstance(action, Type) and not action.secret and is_secret(action.text, step.before, step.after):
            after = self._conceal(step, action, before)
        step.policy, step.why = "person", f"a correction of: {proposal}"
        correcting.learn(self.course, proposal, step, before, after)
        return step

    def _conceal(self, step: RunStep, typed: Type, before: Sight) -> Sight:
        """A person has typed into a password field without saying so."""
        field = due.cue.shown.action if (due := self.course.due) else None
        name = field.name if isinstance(field, Type) and field.secret else "password"
        step.action = self.params.concealed(Type(typed.text, name, secret=True))
        after = self.body.hide(typed.text, before.screen)
        step.words, step.after = action_in_words(step.action, before.screen), after.screen.frame
        step.changes = before.screen.changes_to(after.screen)
        return after

    def may_change(self, proposal: Proposal) -> bool:
        """Before giving up on a screen, see whether the program is still drawing it."""
        gave_up = isinstance(proposal.decision, Ask) and not proposal.policy and not self.course.place.pending
        return gave_up and self.body.changes_soon(SECOND_LOOK)

    def act(
        self,
        proposal: Proposal,
        action: Action,
        before: Sight,
        accept: Callable[[Sight], bool],
        usual: float,
        quiet: float = QUIET,
    ) -> tuple[RunStep, Sight]:
        body, began, screen = self.body, time.perf_counter(), before.screen
        words, looked = action_in_words(action, screen), body.looking
        body.act(action)
        acted = time.perf_counter()
        # The action has happened: it is in the history even if the program then crashes.
        step = RunStep(screen.frame, action, screen.frame, 0, words, proposal.why, proposal.policy, proposal.recalled)
        step._source = proposal._source if action == proposal.action else None
        self.history.append(step)
        after, step.seconds = body.wait_for(accept, 0 if isinstance(action, Wait) else usual, quiet)
        step.downloads = body.count_downloads()
        waited = time.perf_counter() - acted - (body.looking - looked)
        step.after, step.changes = after.screen.frame, screen.changes_to(after.screen)
        step.timings = {
            "look": body.looking - self._looked,
            "decide": self._deciding,
            "act": acted - began,
            "wait": waited,
        }
        self._deciding, self._looked = 0.0, body.looking
        screen.frame._pack()
        return step, after

    def _unless_looping(self, proposal: Proposal) -> Proposal:
        if not proposal.action or isinstance(proposal.action, Wait) or self._tries[_try_of(proposal)] < MOST_TRIES:
            return proposal
        why = f"this is a loop: it would {proposal} here for the third time"
        return Proposal(Ask(why), why, proposal.screen, proposal.recalled, proposal.policy)


def _try_of(proposal: Proposal) -> object:
    intent = proposal._intent
    return intent.cue if intent and intent.kind == STEP else (proposal.action, proposal.screen.frame.key)
