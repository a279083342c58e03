"""A pytest plugin for `make test`, where forge runs beside pytest and holds build/ until done."""

_RUN_FORGE = ("chain/test_abis.py", "chain/test_bindings.py", "project/test_package.py")


def pytest_collection_modifyitems(items):
    """Tests that would wait for forge go last."""
    items.sort(key=lambda item: item.path.as_posix().endswith(_RUN_FORGE))
