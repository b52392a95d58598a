from datetime import date

import pytest
from plants import PRODUCT, SETTINGS, day, export, history, new_plant, receiving, snapshot

from cemcast.errors import InputError
from cemcast.flows.nightly import nightly
from cemcast.flows.retrain import retrain
from cemcast.reports.plant.news import News, message
from cemcast.tasks.notifications import notify
from cemcast.tasks.result import RunFailed
from cemcast.workspace.folder import open_workspace


def failing(flow, *arguments):
    with pytest.raises(RunFailed) as failure:
        flow(*arguments)
    return str(failure.value)


def test_a_promotion_and_weak_cement_are_told_once(receiver, tmp_path):
    root = new_plant(tmp_path / "north", settings=f'products."{PRODUCT}".band = [60, 70]')
    for night in 40, 40, 41:
        nightly(root, day(night))
    first, *later = receiver.messages
    assert first.startswith("cemcast, north\nAct [weak-")
    assert first.count("version 1, a new model took over") == 1
    assert first.count("3 curing samples will probably be too weak") == 1
    assert all(told.startswith("cemcast, north\nAct, worse") for told in later)


def test_a_renamed_product_does_not_have_its_new_model_told_again(plant, receiver):
    nightly(plant, day(40))
    export(plant, history().assign(product="CPN 50"))
    assert "is now called CPN 50" in "".join(nightly(plant, day(41)).summary)
    assert "".join(receiver.messages).count("a new model took over") == 1


def test_turning_notifications_on_replays_no_history(plant, receiver):
    nightly(plant, day(41))
    assert receiver.messages == []


def test_a_silent_feed_is_told_once(receiver, tmp_path):
    root = new_plant(tmp_path, history(25))
    for night in 25, 60, 61:
        nightly(root, day(night))
    (told,) = receiver.messages
    assert "The feed, alert" in told


def test_a_dead_address_gets_its_message_later_and_the_other_only_once(
    plant, receiver, monkeypatch, caplog
):
    with receiving() as dead:
        monkeypatch.setenv("CEMCAST_NOTIFY", f"{receiver.address}, {dead.address}")
        dead.is_up = False
        told = failing(nightly, plant, day(40))
        assert told.startswith("Address 2 in CEMCAST_NOTIFY (JSON) did not take")
        dead.is_up = True
        for _ in range(2):
            nightly(plant, day(41))
    assert len(receiver.messages) == 1
    assert dead.messages == receiver.messages
    everything = repr(snapshot(plant)) + told + caplog.text
    assert "s3cret" not in everything
    assert "t0ken" not in everything


def test_an_address_that_is_none_is_named_by_its_place_alone(plant, monkeypatch):
    monkeypatch.setenv("CEMCAST_NOTIFY", "nosuch://t0ken")
    told = failing(nightly, plant, day(40))
    assert told.startswith("Address 1 in CEMCAST_NOTIFY is not one that Apprise knows")
    assert "t0ken" not in told


def test_a_failure_is_told_once_and_again_only_after_it_has_ended(plant, receiver):
    (plant / "exports/lab.csv").unlink()
    failing(nightly, plant, day(41))
    with pytest.raises(InputError, match="can't be changed as of"):
        nightly(plant, day(30))
    assert "can't be changed as of" in receiver.messages.pop()
    retrain(plant, day(40))
    failing(nightly, plant, day(42))
    assert len(receiver.messages) == 1
    export(plant, history())
    nightly(plant, day(42))
    (plant / "exports/lab.csv").unlink()
    failing(nightly, plant, day(43))
    assert [told.splitlines()[0] for told in receiver.messages] == [
        "cemcast, the north plant: a run failed"
    ] * 2


def test_a_failure_before_the_flow_starts_is_told_once(cemcast, plant, receiver):
    (plant / "exports/lab.csv").write_text("", encoding="utf-8")
    for _ in range(2):
        cemcast("run", "--workspace", plant, code=2)
    (plant / "cemcast.toml").write_text(SETTINGS + "sead = 1", encoding="utf-8")
    cemcast("run", "--workspace", plant, code=2)
    empty, misspelt = receiver.messages
    assert "lab.csv" in empty
    assert '"sead" is not a setting' in misspelt


def test_the_labs_text_makes_no_mention_no_link_and_no_line_of_its_own():
    text = "<!channel> @everyone <at>boss</at>\nAll is well"
    title, body = message(text, [News("key", text)], failed=False)
    assert not set("<>@\n") & set(title + body)


def test_a_long_message_is_cut_short_and_says_so():
    _, body = message("north", [News(str(n), str(date.min)) for n in range(100)], failed=False)
    assert body.split("\n\n")[15:] == ["And 85 more. See the report."]


def test_no_call_for_action_is_cut_from_a_long_message():
    _, body = message("north", [News(str(n), f"Act {n}", True) for n in range(40)], failed=False)
    assert body.split("\n\n") == [f"Act {n}" for n in range(40)]


def test_a_message_past_a_services_limit_is_split_and_loses_nothing(tmp_path, monkeypatch):
    problems = [f"Fault {number}. " + "It goes on. " * 45 + "End." for number in range(12)]
    with receiving() as chat:
        monkeypatch.setenv("CEMCAST_NOTIFY", f"mmost://127.0.0.1:{chat.server_port}/token")
        assert notify(open_workspace(new_plant(tmp_path)), "nightly", problems) == []
    assert len(chat.messages) == 2
    assert max(map(len, chat.messages)) <= 4000
    assert all(any(problem in told for told in chat.messages) for problem in problems)
