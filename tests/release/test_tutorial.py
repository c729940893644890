from support.tutorial import follow_tutorial


def test_the_tutorial_leads_to_a_bot_that_is_proved_better(project):
    follow_tutorial(project)
