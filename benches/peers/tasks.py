"""The tasks, as steps that each tool carries out in its own way."""

from collections.abc import Callable
from dataclasses import dataclass, field

from apps import PASSWORD, USER, Fixtures, Gitea


@dataclass(frozen=True)
class Control:
    role: str
    name: str
    css: str
    """Only the floor and the peers' batch tools are given this."""
    called: str = ""
    """A field as the task's own words have it, for a tool that needs no look at the page."""


@dataclass(frozen=True)
class Step:
    """Open `url` if there is one, fill the fields, press the button, and see `outcome`."""

    url: str | None
    press: Control
    outcome: str
    fields: dict[Control, str] = field(default_factory=dict)
    navigates: bool = True


@dataclass(frozen=True)
class Task:
    name: str
    steps: list[Step]
    confirmed: Callable[[], bool]
    destination: str | None = None
    """The words for a tool that can be asked for a place in the app."""


def text(name: str, css: str, called: str = "") -> Control:
    return Control("textbox", name, css, called)


def nested_tab(fixtures: Fixtures) -> Task:
    network, smtp = (Control("tab", name, f"[aria-controls={name.lower()}]") for name in ["Network", "SMTP"])
    steps = [
        Step(f"{fixtures.url}/settings", network, "Proxy host", navigates=False),
        Step(None, smtp, "SMTP port", navigates=False),
    ]
    return Task("reach a nested tab", steps, fixtures.was_reached, "smtp port")


def on_gitea(gitea: Gitea, unique: str) -> list[Task]:
    """In this order: the later ones need the login, so they confirm it too."""
    url, website = gitea.url, f"https://{unique}.example.test"
    login = {
        text("Username or Email Address", "#user_name", "username"): USER,
        text("Password", "#password", "password"): PASSWORD,
    }
    profile = {
        text("Full Name", "#full_name", "full name"): f"Pilot {unique}",
        text("Website", "#website", "website"): website,
    }
    submit = "form button.primary"
    repository = Step(
        f"{url}/repo/create",
        Control("button", "Create Repository", submit),
        "Quick Guide",
        {text("Repository Name", "#repo_name", "name"): unique},
    )
    issue = Step(
        f"{url}/{USER}/{unique}/issues/new",
        Control("button", "Create Issue", "#new-issue button.primary:not([type=button])"),
        "Close Issue",
        {text("Title", "#issue_title", "title"): "Reef not charted"},
    )
    return [
        Task(
            "log in",
            [Step(f"{url}/user/login", Control("button", "Sign In", submit), "Milestones", login)],
            lambda: True,
        ),
        Task(
            "fill and save a form",
            [
                Step(
                    f"{url}/user/settings",
                    Control("button", "Update Profile", submit),
                    "Your profile has been updated",
                    profile,
                )
            ],
            lambda: bool(gitea.api("user").get("website") == website),
        ),
        Task(
            "create a repository and an issue",
            [repository, issue],
            lambda: bool(gitea.api(f"repos/{USER}/{unique}/issues/1").get("title") == "Reef not charted"),
        ),
    ]
