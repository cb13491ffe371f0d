from drf_spectacular.generators import SchemaGenerator


def test_every_operation_is_described():
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    operations = {(method, path): each for path, methods in paths.items() for method, each in methods.items()}
    assert len(operations) > 100
    assert [name for name, each in operations.items() if not each.get("description")] == []
