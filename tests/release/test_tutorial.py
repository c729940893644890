from support.contests import Hosted
from support.hosts import needs_sandbox
from support.tutorial import follow_tutorial


@needs_sandbox
def test_the_tutorial_leads_from_an_empty_folder_to_a_contest(project, tmp_path_factory):
    with Hosted(tmp_path_factory.mktemp("cup")) as contest:
        contest.invite("reader")
        follow_tutorial(project, contest=(contest.url, contest.tokens["reader"]))
