from evalcore.views.conversation import parting, turns


def asks(*calls):
    listed = [
        {"id": key, "function": {"name": name, "arguments": arguments}} for key, name, arguments in calls
    ]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def answers(key, text):
    return {"role": "tool", "tool_call_id": key, "content": text}


def test_results_join_their_calls_by_id_even_out_of_order_or_reused():
    messages = [asks(("a", "f", "{}"), ("b", "g", "{}")), answers("b", "2"), answers("a", "1")]
    messages += [asks(("a", "h", "{}")), answers("a", "3"), answers("z", "stray")]

    found = turns(messages)

    assert [(call.name, call.result) for turn in found for call in turn.calls] == [
        ("f", "1"),
        ("g", "2"),
        ("h", "3"),
    ]
    assert (found[-1].role, found[-1].text) == ("tool", "stray")


def test_items_can_be_any_json():
    parts = {"role": "user", "content": [{"text": "look"}, {"image": 1}], "tool_calls": [7]}

    found = turns(["bare", 42, None, {"role": 1}, parts])

    assert [turn.text for turn in found] == ["bare", "42", "null", '{"role": 1}', 'look\n{"image": 1}']


def test_calls_part_on_meaning_not_spelling():
    left = turns([asks(("a", "f", '{"x": 1, "y": 2}')), asks(("b", "g", "{}"))])
    same = turns(["hello", asks(("c", "f", {"y": 2, "x": 1})), asks(("d", "g", "{ }"))])

    assert parting(left, same) is None
    assert parting(left, [*same[:2], *turns([asks(("d", "h", "{}"))])]) == (1, 1, 2)
    assert parting(left, same[:2]) == (1, 1, 1)
