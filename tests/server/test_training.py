import signal
from pathlib import Path

import numpy as np
import pytest
from tests.servers import eventually, is_gone
from tests.steering import pilot_of

from tactlab.errors import InvalidInput
from tactlab_policies.checkpoint import read_manifest
from tactlab_policies.dreamer.tracking import Patience
from tactlab_server.datafolder import DataFolder

RIG = "insertion-sim"
LEARNER = "tactlab_server.learner"
SHORT = {"max_steps": 20}
ENDLESS = {"rig": RIG, "steps": 1_000_000, "train_ratio": 8, "task": SHORT}


def manifest(server, checkpoint):
    return read_manifest(DataFolder(server.data).checkpoint(checkpoint))


def messages(server, run):
    return " ".join(event.message for event in server.client.log(run.id))


def wait_for_steps(server, run, steps):
    def reached():
        latest = server.client.run(run.id)
        assert not latest.finished_at, latest.reason
        return latest.progress and latest.progress.done >= steps

    eventually(reached)


@pytest.fixture(scope="module")
def demonstrations(shared_server):
    return shared_server.finish("eval", rig=RIG, policy="scripted", episodes=2, seed=1)


@pytest.fixture(scope="module")
def trained(shared_server):
    fields = {"steps": 50, "senses": ["vision"], "checkpoint_every": 30, "task": SHORT}
    return shared_server.finish("train", rig=RIG, seed=1, **fields)


def test_a_short_run_keeps_its_train_ratio_and_draws_curves(server, trained):
    # One update per 2 steps, but for the first 8 steps, which do not fill a window.
    assert trained.result["updates"] == 21
    assert trained.result["train_ratio"] == pytest.approx(21 * 128 / 50)
    assert sum(episode.steps for episode in server.client.episodes(trained.id)) == 50
    curves = server.client.curves(trained.id)
    assert {"loss/input/vision", "loss/actor", "episode/reward", "episode/success"} <= set(curves)
    assert not any(curves["shown_share"].values)
    assert not server.descendants(LEARNER)


def test_its_checkpoints_are_listed_and_an_evaluation_explains_them(server, trained):
    listed = server.http.get("/api/checkpoints", params={"run": trained.id}).json()["items"]
    assert [checkpoint["steps"] for checkpoint in listed] == [50, 30]
    assert listed[0]["id"] == trained.result["checkpoint"]

    run = server.finish("eval", rig=RIG, policy=listed[0]["id"], episodes=1, task=SHORT)

    for step in server.client.steps(server.client.episodes(run.id)[0].id):
        assert list(step.shapley) == ["vision", "previous_action", "hidden_state"]
        assert np.shape(list(step.shapley.values())) == (3, 3)


def test_resuming_brings_back_replay_and_counters_but_no_debt_of_updates(server, trained):
    run = server.finish("train", rig=RIG, resume=trained.id, steps=58, task=SHORT)

    # Eight steps could not fill a window by themselves.
    assert run.result["updates"] == trained.result["updates"] + 4
    assert sum(episode.steps for episode in server.client.episodes(run.id)) == 8
    assert manifest(server, run.result["checkpoint"]).steps == 58


def test_starting_from_a_checkpoint_begins_with_no_replay_and_no_debt(server, trained):
    start = trained.result["checkpoint"]
    run = server.finish("train", rig=RIG, policy=start, steps=8, task=SHORT)

    assert run.result["updates"] == 0
    assert manifest(server, run.result["checkpoint"]).steps == 58
    data = DataFolder(server.data)
    before, after = (
        (data.checkpoint(name) / "weights.safetensors").read_bytes()
        for name in (start, run.result["checkpoint"])
    )
    assert before == after


def test_only_demonstrations_that_succeeded_are_imitated(server, demonstrations, trained):
    failed = server.client.episodes(trained.id)[0].id
    run = server.finish(
        "train",
        rig=RIG,
        steps=4,
        demonstrations=[demonstrations.id, failed],
        demonstration_updates=5,
    )

    assert "Imitating 2 of 3" in messages(server, run)
    assert run.result["updates"] == 5 + 2
    assert server.client.curves(run.id)["shown_share"].values[0] == pytest.approx(1 / 8, abs=0.02)
    assert server.client.curves(run.id)["loss/location"].values[0] > 0


def test_an_episode_that_gets_no_closer_is_given_up_as_a_failure(server):
    run = server.finish("train", rig=RIG, steps=100, train_ratio=0.1, seed=1)

    first = server.client.episodes(run)[0]
    assert Patience.STEPS < first.steps < 100
    assert (first.outcome, first.success) == ("given_up", False)
    assert run.result["success_rate"] == 0


def test_a_teacher_advises_and_checkpoints_are_evaluated(server):
    # Too few updates to spoil a policy that inserts.
    fields = {"policy": "pretrained", "teacher": "scripted", "train_ratio": 1, "seed": 1}
    run = server.finish(
        "train",
        rig=RIG,
        steps=250,
        checkpoint_every=100,
        evaluation_episodes=1,
        task={"max_steps": 50},
        **fields,
    )

    curves = server.client.curves(run.id)
    assert curves["shown_share"].values[0] > 0.9
    assert curves["evaluation/success_rate"].steps[0] >= 100
    assert run.result["best_checkpoint"] in (f"{run.id}-100", f"{run.id}-200")


def test_a_person_who_takes_over_is_imitated_then_and_after_a_resume(server):
    client, fields = server.client, {"rig": RIG, "train_ratio": 32, "task": {"max_steps": 4000}}
    run = client.submit("train", steps=1_000_000, realtime=True, **fields)
    live = (step for message in client.live(RIG) for step in getattr(message, "steps", []))
    wait_for_steps(server, run, 1)
    with pilot_of(server, RIG) as pilot:
        pilot.hold({"z": 0.1}, until=lambda: next(live).intervened)
        pilot.hold({"z": 0.1}, until=lambda: client.run(run.id).progress.done > 30)
    client.cancel(run.id)
    steps = client.wait(run.id).result["steps"]
    again = server.finish("train", steps=steps + 4, resume=run.id, **fields)

    for finished in (run, again):
        assert any(client.curves(finished.id)["shown_share"].values)


def test_a_dead_learner_fails_the_run_and_leaves_its_last_weights(server):
    run = server.client.submit("train", **ENDLESS)
    wait_for_steps(server, run, 200)
    (learner,) = server.descendants(LEARNER)

    learner.kill()
    run = server.client.wait(run.id)

    assert run.state == "failed"
    assert "learner's process ended" in run.reason
    assert run.result["updates"] > 0
    assert f"Kept the weights of update {run.result['updates']}" in messages(server, run)
    server.finish("eval", rig=RIG, policy=run.result["checkpoint"], episodes=1, task=SHORT)


def test_real_time_does_not_wait_for_the_learner_and_cancelling_saves(server):
    run = server.client.submit("train", **ENDLESS | {"realtime": True, "train_ratio": 4096})
    wait_for_steps(server, run, 1)
    (learner,) = server.descendants(LEARNER)

    learner.send_signal(signal.SIGSTOP)
    try:
        wait_for_steps(server, run, server.client.run(run.id).progress.done + 5)
        server.client.cancel(run.id)
    finally:
        learner.send_signal(signal.SIGCONT)
    run = server.client.wait(run.id)

    assert run.state == "cancelled"
    assert run.result["train_ratio"] < 4096 / 2
    assert manifest(server, run.result["checkpoint"]).steps == run.result["steps"]
    assert is_gone(learner)


def test_the_learner_goes_with_a_killed_actor_and_the_run_can_be_resumed(server):
    run = server.client.submit("train", **ENDLESS, checkpoint_every=50)
    eventually(lambda: (server.client.run(run.id).result or {}).get("checkpoint"))
    wait_for_steps(server, run, 100)
    (learner,) = server.descendants(LEARNER)

    learner.parent().kill()
    assert server.client.wait(run.id).state == "interrupted"
    eventually(lambda: is_gone(learner))

    steps = sum(episode.steps for episode in server.client.episodes(run.id))
    again = server.finish("train", **ENDLESS | {"steps": steps + 5, "resume": run.id})
    assert f"Resumed after {steps} steps" in messages(server, again)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"senses": ["smell"]}, "senses: the rig has vision, touch, not smell"),
        ({"policy": "scripted"}, "under demonstrations"),
        ({"policy": "nothing"}, "not a checkpoint's id"),
        ({"teacher": "nobody"}, "nobody"),
        ({"demonstrations": ["../runs"]}, "demonstrations: '../runs' is not the id"),
        ({"resume": "nothing"}, "resume: 'nothing' is not the id"),
        ({"steps": 0}, "steps"),
        ({"train_ratio": float("nan")}, "train_ratio"),
    ],
)
def test_a_run_that_could_not_work_is_refused(server, fields, message):
    with pytest.raises(InvalidInput, match=message):
        server.client.submit("train", rig=RIG, **fields)


def test_recordings_and_checkpoints_that_do_not_fit_are_refused(server, demonstrations, trained):
    shown, start = {"demonstrations": [demonstrations.id]}, {"policy": trained.result["checkpoint"]}
    for fields, message in [
        (shown | {"task": {"actions": "5d"}}, "action_names"),
        (shown | {"task": {"reward": "original"}}, "has the reward final"),
        (start | {"senses": ["touch"]}, "reads vision"),
        (start | {"size": "12m"}, "size"),
    ]:
        with pytest.raises(InvalidInput, match=message):
            server.client.submit("train", rig=RIG, **fields)


def test_the_study_of_tilted_holes_plans_two_trainings_and_three_tests_for_each_senses(server):
    study = (Path(__file__).parents[2] / "examples" / "tilted-holes-study.yaml").read_text()
    plan = server.http.post("/api/studies/plan", json={"yaml": study})
    assert plan.json()["runs"] == 2 * (2 + 3)
