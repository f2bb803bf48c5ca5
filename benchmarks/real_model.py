"""Right steps of a real model, SmolLM2-360M-Instruct, with recalled memories, with none, and with shuffled ones.

Offline, on scripted sessions of the demo app under random looks. Needs the `models` extra, and fetches 0.7 GB.
"""

import random
from collections import Counter
from functools import partial

from harness import Results, hardware, options
from latent_sessions import TEST, record_demo_app
from transformers import pipeline

import memw_nb as mw

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def recalling(choose, model):
    def policy(situation):
        situation.recalled = choose(situation)
        return model(situation)

    return policy


def outcomes(policy, memory, session):
    return list(mw.evaluate([policy], memory, session).trials.outcome)


def main():
    given = options(__doc__).parse_args()
    results, chat = Results("real-model", given.quick, given.resume), pipeline("text-generation", MODEL)
    print(hardware())

    def complete(prompt):
        """The answer is begun for it: left alone, a model of this size seldom writes JSON."""
        said = [{"role": "user", "content": prompt}, {"role": "assistant", "content": '{"'}]
        answer = chat(said, max_new_tokens=20, do_sample=False, stop_strings="}", tokenizer=chat.tokenizer)
        return answer[0]["generated_text"][-1]["content"]

    record_demo_app(results.folder, {TEST: 1 if given.quick else 2})
    memory, model = mw.Memory(results.folder / "shown" / "demo app"), mw.policies.language_model(complete)
    sessions = [s for task in memory.tasks for s in mw.Memory(results.folder / str(TEST) / task).sessions]

    def shuffled(situation):
        others = [step.before for shown in memory.sessions if shown.task != situation.task for step in shown.steps]
        return memory.recall(random.Random(situation.screen.frame.key).choice(others))

    policies = {
        "recalled": model,
        "none": recalling(lambda _: [], model),
        "shuffled": recalling(shuffled, model),
        "the memory policy": mw.policies.memory,
    }
    lines = []
    for name, policy in policies.items():
        tally = Counter()
        for session in sessions[-1:] if given.quick else sessions:
            tally.update(
                results.once(f"{name} {session.task} {session.id}", partial(outcomes, policy, memory, session))
            )
        lines.append(f"{name}: {tally['right']} right, {tally['wrong']} wrong, {tally['stopped']} stopped")
        print(lines[-1], flush=True)
    print(f"{MODEL}, {tally.total()} steps; {'; '.join(lines)}")


if __name__ == "__main__":
    main()
