"""What a query finds, in any script."""

import pytest

from mcpglue_cli.gateway.search.ranking import SearchIndex

TOOLS = {
    "listPullRequests": "",
    "parse_HTMLDocument": "",
    "weather": "查询城市的天气预报",
    "train": "查询火车票余票",
    "translate": "文章を翻訳します",
    "memo": "메모를 저장합니다",
    "thai": "ค้นหาร้านอาหารใกล้เคียง",
    "hindi": "किताब खोजें",
    "other_hindi": "कुतुब मीनार",
    "russian": "Удаляет таблицу из базы данных",
    "arabic": "إِرْسَال رسالة",
    "french": "Crée un résumé",
    "run": "Runs the saved job",
}
INDEX = SearchIndex([("s", {"name": name, "description": text}) for name, text in TOOLS.items()])


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("pull request", "listPullRequests"),
        ("html", "parse_HTMLDocument"),
        ("\uff28\uff34\uff2d\uff2c", "parse_HTMLDocument"),
        ("北京明天的天气", "weather"),
        ("票", "train"),
        ("翻訳", "translate"),
        ("메모 저장", "memo"),
        ("ร้านอาหาร", "thai"),
        ("किताब", "hindi"),
        ("УДАЛИТЬ ТАБЛИЦЫ", "russian"),
        ("إرسال", "arabic"),
        ("resume", "french"),
        ("saving jobs", "run"),
    ],
)
def test_the_best_result(query, name):
    assert [list(TOOLS)[each] for each in INDEX.best(query, 1)] == [name]


@pytest.mark.parametrize("query", ["", " \n?!", "zebra", "\ud800", "\u0301"])
def test_a_query_without_a_known_term_finds_nothing(query):
    assert INDEX.best(query, 5) == SearchIndex([]).best(query, 5) == []


def test_a_name_counts_for_more_than_a_mention_and_parameters_count_too():
    schema = {"properties": {"branch": {"description": "the remote"}}}
    tools = [
        {"name": "status", "description": "Before you commit"},
        {"name": "commit", "description": "Record the changes"},
        {"name": "push", "inputSchema": schema},
    ]
    index = SearchIndex([("git", tool) for tool in tools])
    assert (index.best("commit", 5), index.best("remote branch", 5)) == ([1, 0], [2])
