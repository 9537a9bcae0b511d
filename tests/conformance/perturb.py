"""Small random changes to Kubernetes objects, made of the values that their samples hold.

A change keeps each field's type, and keeps the keys of a list's items present and distinct. An API
server refuses other objects, so there is no right answer for them.
"""

import copy

IDENTITY = {("apiVersion",), ("kind",), ("metadata",), ("metadata", "name"), ("metadata", "namespace")}
LIST_KEYS = ("mountPath", "containerPort", "port", "name")
TEXTS = ["", "0", "1", "true", "false", "a*", "100m", "1Gi", "2h", "1.5"]


def places(value, path=()):
    """Yields (path, container, key) for everything inside `value`. In a path, every list index is "*"."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        inner = (*path, key if isinstance(value, dict) else "*")
        yield inner, value, key
        yield from places(value[key], inner)


class Perturber:
    def __init__(self, rng, samples):
        self.rng = rng
        self.values = {}  # by the last two steps of a path
        self.members = {}  # by the last step of the path to their map
        self.list_keys = {}  # by the list's name
        for sample in samples:
            for path, container, key in places(sample):
                if path[-1] == "*" and isinstance(container[key], dict):
                    self.list_keys.setdefault(path[-2], set()).update(container[key].keys() & LIST_KEYS)
                if path not in IDENTITY:
                    self.values.setdefault(path[-2:], []).append(container[key])
                    if isinstance(container, dict) and len(path) > 1:
                        self.members.setdefault(path[-3:-1], []).append((key, container[key]))

    def perturbed(self, original):
        result = copy.deepcopy(original)
        for _ in range(self.rng.choice([1, 1, 2, 3, 5])):
            changed = copy.deepcopy(result)
            choices = [place for place in places(changed) if place[0] not in IDENTITY or place[0] == ("metadata",)]
            self.change(*self.rng.choice(choices))
            if self.bad_keys(changed) <= self.bad_keys(result):
                result = changed
        return result

    def bad_keys(self, resource):
        count = 0
        for path, container, key in places(resource):
            if isinstance(container[key], list) and (known := self.list_keys.get(path[-1])):
                field = min(known, key=LIST_KEYS.index)
                count += len(container[key]) - len({str(item[field]) for item in container[key]
                                                    if isinstance(item, dict) and item.get(field)})
        return count

    def change(self, path, container, key):
        rng, value, roll = self.rng, container[key], self.rng.random()
        if path == ("metadata",) or (isinstance(value, dict) and roll < 0.5):
            if members := self.members.get(path[-2:]):
                value.update([copy.deepcopy(rng.choice(members))])
        elif isinstance(value, list) and value and roll < 0.5:
            value.insert(rng.randint(0, len(value)), self.new_item(path, value))
        elif not isinstance(value, (dict, list)) and roll < 0.4:
            container[key] = self.nearby(value)
        elif roll < 0.7:
            container[key] = copy.deepcopy(rng.choice(self.values.get(path[-2:], [value])))
        elif roll < 0.92:
            del container[key]
        elif isinstance(value, (dict, list)):
            container[key] = type(value)()
        elif isinstance(value, str):
            container[key] = rng.choice(TEXTS)

    def new_item(self, path, items):
        item = copy.deepcopy(self.rng.choice(self.values.get((path[-1], "*"), items)))
        if isinstance(item, dict) and isinstance(item.get("name"), str):
            item["name"] += f"-{self.rng.randrange(1000)}"
        return item

    def nearby(self, value):
        if isinstance(value, bool):
            return not value
        if isinstance(value, (int, float)):
            return self.rng.choice([0, value + 1, value - 1, value * 10])
        if isinstance(value, str):
            return self.rng.choice([value + "x", "x" + value, value[:-1], value[1:], value.upper(), ""])
        return value
