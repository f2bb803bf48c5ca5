"""Save As, learnt in Mousepad, is proposed in Geany."""

import pytest

import memw_nb as mw


def launch(desk, command, home):
    home.mkdir()
    env = {"HOME": str(home), "XDG_CONFIG_HOME": str(home / ".config"), "GSETTINGS_BACKEND": "memory"}
    desk.launch(command, env=env, cwd=home)


@pytest.mark.needs("Xvfb", "openbox", "mousepad", "geany")
def test_a_dialog_learnt_in_one_program_is_proposed_in_another(tmp_path):
    with mw.VirtualDesktop() as desk:
        launch(desk, ["mousepad"], tmp_path / "first")
        with mw.record(desk, "save a note", app="Mousepad") as recording:
            recording.do(mw.Type("Quarterly report"))
            for label in ("File", "Save As...", "Name:"):
                recording.click(label)
            recording.do(mw.Type("note.txt", name="name"))
            recording.click("Save")
    assert (tmp_path / "first" / "note.txt").exists()
    memory, asked = mw.Memory(), []
    memory.add(recording.session)

    def own_part(situation):
        if not situation.history:
            return mw.Type("Written in Geany")
        if (tmp_path / "second" / "other.txt").exists():
            return mw.Done()
        return (
            mw.Key("ctrl+s") if len(situation.history) == 1 else mw.Wait(0.5) if len(situation.history) < 12 else None
        )

    with mw.VirtualDesktop() as desk:
        launch(desk, ["geany", "--new-instance", "--no-terminal"], tmp_path / "second")
        run = mw.Agent(memory, desk, [mw.policies.analogy, own_part]).run("save in Geany", {"name": "other.txt"})
        while run.status == "needs_approval":
            asked.append(run.reason)
            run.approve()
            run.resume()
    assert run.status == "done", (run.reason, run.steps)
    assert (tmp_path / "second" / "other.txt").read_text().strip() == "Written in Geany"
    assert len(asked) == [step.policy for step in run.steps].count("analogy") >= 3
    assert all("an analogy with the dialog 'Save As' of 'Mousepad'" in reason for reason in asked)
