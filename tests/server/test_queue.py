from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.servers import eventually

from tactlab.errors import Conflict
from tactlab.schemas.runs import FINAL_STATES

pytestmark = pytest.mark.both_databases

RIG = "insertion-sim"


def queue_resets(client, count, **fields):
    return [client.submit("reset", rig=RIG, **fields).id for _ in range(count)]


def start_endless_run(client, **fields):
    run = client.submit("eval", rig=RIG, policy="random", episodes=100_000, **fields).id
    eventually(lambda: (client.rig(RIG).episode or "").startswith(run))
    return run


def test_runs_start_by_priority_then_by_order_of_submission(server):
    client = server.client
    client.stop_rig(RIG)
    first, second, third = queue_resets(client, 3)
    (urgent,) = queue_resets(client, 1, priority=5)
    (idle,) = queue_resets(client, 1, priority=-5)
    client.move(third, before=first)
    expected = [urgent, third, first, second, idle]
    assert [run.id for run in client.queue()] == expected

    client.resume_rig(RIG)
    ended = [client.wait(run) for run in expected]
    assert {run.state for run in ended} == {"succeeded"}
    assert sorted(ended, key=lambda run: run.started_at) == ended


def test_a_moved_run_takes_its_neighbours_priority(server):
    client = server.client
    client.stop_rig(RIG)
    (urgent,) = queue_resets(client, 1, priority=5)
    plain, other = queue_resets(client, 2)
    assert client.move(other, before=urgent).priority == 5
    assert client.move(urgent, before=None).priority == 0
    assert [run.id for run in client.queue()] == [other, plain, urgent]
    server.http.patch(f"/api/runs/{urgent}", json={"priority": 9})
    assert client.queue()[0].id == urgent


def test_a_paused_queued_run_is_passed_over_until_resumed(server):
    client = server.client
    client.stop_rig(RIG)
    held, following = queue_resets(client, 2)
    assert client.pause(held).state == "paused"
    client.resume_rig(RIG)
    assert client.wait(following).state == "succeeded"
    assert client.run(held).started_at is None
    client.resume(held)
    assert client.wait(held).state == "succeeded"


def test_pausing_a_run_changes_nothing_in_its_result(server):
    client = server.client
    fields = {"rig": RIG, "policy": "scripted", "episodes": 2, "seed": 11}
    undisturbed = server.finish("eval", **fields)

    run = client.submit("eval", realtime=True, **fields).id
    eventually(lambda: client.rig(RIG).episode)
    assert client.pause(run).state == "paused"
    eventually(lambda: client.rig(RIG).state == "paused")
    assert client.resume(run).state == "running"
    paused = client.wait(run)

    assert paused.result["mean_reward"] == undisturbed.result["mean_reward"]


def test_pause_after_episode_lets_the_episode_finish(server):
    client = server.client
    run = start_endless_run(client, realtime=True, task={"max_steps": 10})
    client.pause(run, after_episode=True)
    eventually(lambda: client.rig(RIG).state == "paused")
    assert client.rig(RIG).episode is None
    assert eventually(lambda: client.episodes(run))[-1].outcome == "timeout"


def test_cancelling_keeps_the_episodes_and_frees_the_rig(server):
    client = server.client
    run = start_endless_run(client, task={"max_steps": 5})
    eventually(lambda: len(client.episodes(run)) >= 2)
    assert client.cancel(run).state == "cancelled"
    result = client.wait(run).result
    assert result["episodes"] >= 1
    assert all(client.steps(episode.id) for episode in client.episodes(run))
    assert server.finish("reset", rig=RIG)


def test_a_run_that_has_ended_cannot_change_state(server):
    run = server.finish("reset", rig=RIG).id
    for change in (server.client.cancel, server.client.pause, server.client.resume):
        with pytest.raises(Conflict, match="succeeded"):
            change(run)
    assert server.http.post(f"/api/runs/{run}/move", json={}).status_code == 409
    log = server.http.get(f"/api/runs/{run}/events?order=newest").json()["items"]
    assert [event["message"] for event in log] == ["Succeeded", "Running"]


def test_runs_submitted_and_cancelled_at_once_each_reach_one_final_state(server):
    def submit_and_maybe_cancel(number):
        run = server.http.post("/api/runs", json={"kind": "reset", "rig": RIG}).json()["id"]
        if number % 20:
            assert server.http.post(f"/api/runs/{run}/cancel").status_code in (200, 409)
        return run

    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(submit_and_maybe_cancel, range(200)))

    assert [server.client.wait(run).state for run in runs[::20]] == ["succeeded"] * 10
    eventually(lambda: not server.client.queue())
    for run in runs:
        states = [event.message.lower() for event in server.client.log(run)]
        assert sum(state in FINAL_STATES for state in states) == 1


def test_a_retried_submission_queues_once(server):
    request = {"json": {"kind": "reset", "rig": RIG}, "headers": {"Idempotency-Key": "again"}}
    assert len({server.http.post("/api/runs", **request).json()["id"] for _ in range(3)}) == 1


def test_search_treats_its_words_as_plain_text(server):
    server.client.stop_rig(RIG)
    (wanted,) = queue_resets(server.client, 1, name="37% of Bob's_runs")
    queue_resets(server.client, 1, name="37 of Bob's runs")
    for words in ("37%", "bob's_RUNS", "reset 7% of", wanted):
        assert [run.id for run in server.client.runs(q=words)] == [wanted]


def test_pages_neither_repeat_nor_skip_while_runs_are_added(server):
    server.client.stop_rig(RIG)
    runs = queue_resets(server.client, 5, name="paged")
    seen, query = [], {"q": "paged", "limit": 2}
    while query.get("cursor", "") is not None:
        page = server.http.get("/api/runs", params=query).json()
        seen += [run["id"] for run in page["items"]]
        query["cursor"] = page["next"]
        queue_resets(server.client, 1, name="paged")
    assert seen == runs[::-1]
