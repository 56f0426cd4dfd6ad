from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse

from audit.signatures import Signer, signatures_of
from surveillance.access.rules import MANAGERS, OFFICERS, OVERSEERS, Rule, only
from surveillance.access.scopes import get_visible
from surveillance.analyses import active
from surveillance.instruments import activating, forms, registering, tables, trials
from surveillance.instruments.models import Activation, ModelTask, RegisteredModel, Trial
from surveillance.pages.details import detail_page
from surveillance.pages.forms import bind, form_page
from surveillance.pages.layout import Link, permitted
from surveillance.pages.lists import PAGE_SIZE, Column, Table, itself, list_page
from surveillance.pages.values import Badge

# One set of instruments serves every site, and a trial draws on the recordings of all.
SEEING = Rule(OVERSEERS, all_sites=True)
PREPARING = only(MANAGERS, all_sites=True)
SIGNING = only(OFFICERS, all_sites=True)
RECENT = 20


@SEEING
def instruments(request: HttpRequest) -> HttpResponse:
    outfit = active.Outfit.active()
    own = {model.task: model for model in RegisteredModel.objects.filter(sha256__in=[m.sha256 for m in outfit.models])}
    statements = {
        one.task: f"Checked on {one.validated_on}; not on {one.not_validated_on}." for one in outfit.scorer.scorers
    }
    detector = own.get(ModelTask.DETECTOR)
    statements[ModelTask.DETECTOR] = detector.provenance if detector else registering.BUILT_IN

    def way_back(task: ModelTask) -> list[Link]:
        link = Link("Go back to the built-in", reverse("instruments:go-back-to-built-in", args=[task.value]))
        return permitted(request, [link] if task in own else [])

    in_use = [
        Column("Task", "label"),
        Column("Model", lambda task: [own.get(task, "Built in"), *way_back(task)]),
        Column("What it was checked on", statements.get),
    ]
    columns = [
        Column("Model", itself),
        Column("Task", "get_task_display"),
        Column("Registered", "registered_at"),
        Column("State", lambda model: _state(model in own.values())),
    ]
    return list_page(
        request,
        "Instruments",
        RegisteredModel.objects.all(),
        columns,
        actions=[Link("Register a model", reverse("instruments:register"))],
        empty="No model of your own has been registered.",
        template="instruments/instruments.html",
        intro="The models that measure. A new one is registered, compared with the one in use, and signed into use.",
        in_use=Table(in_use, list(ModelTask)),
        keys=(outfit.detector.key, outfit.scorer.key),
        backlog=active.backlog(),
        activations=_activations(Activation.objects.all()),
    )


@PREPARING
def register(request: HttpRequest) -> HttpResponse:
    return form_page(
        request,
        "Register a model",
        bind(forms.RegisterForm, request),
        lambda form: registering.register_model(**form.cleaned_data),
        submit="Register",
        done="The model is registered. It measures nothing until it has been compared and signed into use.",
        back=reverse("instruments:instruments"),
    )


register.large_uploads = True  # type: ignore[attr-defined]


@SEEING
def model_page(request: HttpRequest, pk: int) -> HttpResponse:
    model = get_visible(RegisteredModel, request.user, pk=pk)
    in_use = any(one.sha256 == model.sha256 for one in active.Outfit.active().models)
    facts: dict[str, object] = {
        "State": _state(in_use),
        "Task": model.get_task_display(),
        "Registered": model.registered_at,
        "SHA-256": model.sha256,
        "Trained and tested on": model.provenance,
    }
    if model.scorer:
        facts["Its own card says"] = "Checked on {validated_on}; not on {not_validated_on}.".format(**model.scorer)
    actions = [] if in_use else [Link("Compare with the one in use", reverse("instruments:start-trial", args=[pk]))]
    if not in_use and model.activations.exists():
        actions.append(Link("Go back to it", reverse("instruments:go-back", args=[pk])))
    columns = [
        Column("Trial", itself),
        Column("Started", "started_at"),
        Column("Result", lambda trial: tables.summary_of(trial) or Badge("Running")),
    ]
    return detail_page(
        request,
        model,
        facts,
        actions=actions,
        template="instruments/model.html",
        trials=Table(columns, model.trials.all()[:RECENT], "It has not been compared with the one in use yet."),
        activations=_activations(model.activations.all()),
    )


@PREPARING
def start_trial(request: HttpRequest, pk: int) -> HttpResponse:
    model = get_visible(RegisteredModel, request.user, pk=pk)
    return form_page(
        request,
        f"Compare {model} with the one in use",
        bind(forms.TrialForm, request),
        lambda form: trials.start_trial(model, **form.cleaned_data),
        submit="Start the trial",
        done="The trial has started.",
        intro="The model is run on your own kept recordings, behind new ones. Nothing that it finds is counted.",
        back=model.get_absolute_url(),
    )


@SEEING
def trial_page(request: HttpRequest, pk: int) -> HttpResponse:
    trial = get_visible(Trial, request.user, pk=pk)
    cases = Paginator(trial.cases.select_related("procedure"), PAGE_SIZE).get_page(request.GET.get("cases"))
    obstacle = activating.obstacle_to(trial)
    facts = {"Model": trial.model, "Started": trial.started_at, "Finished": trial.finished_at, "Seed": trial.seed}
    facts |= {"Instrument in use then": trial.current_key[:8], "With this model": trial.candidate_key[:8]}
    return detail_page(
        request,
        trial,
        facts,
        actions=[] if obstacle else [Link("Sign into use", reverse("instruments:activate", args=[pk]))],
        template="instruments/trial.html",
        kind="",
        title=f"{trial} of {trial.model}",
        obstacle=obstacle,
        summary=tables.summary_of(trial),
        versions=trial.result and tables.by_version(trial.result),
        cases=cases,
        case_table=tables.by_case(trial, cases),
        done=trial.cases.filter(due_at=None).count(),
    )


@SIGNING
def activate(request: HttpRequest, pk: int) -> HttpResponse:
    trial = get_visible(Trial, request.user, pk=pk)
    return _signing_page(
        request,
        f"Sign {trial.model} into use",
        trial.model.task,
        lambda signer, reason: activating.activate(signer, trial, reason),
        intro=activating.obstacle_to(trial) or tables.summary_of(trial),
        back=trial.get_absolute_url(),
    )


@SIGNING
def go_back(request: HttpRequest, pk: int | None = None, task: str = "") -> HttpResponse:
    model = None if pk is None else get_visible(RegisteredModel, request.user, pk=pk)
    if (task := model.task if model else task) not in ModelTask.values:
        raise Http404
    return _signing_page(
        request,
        f"Go back to {model or 'the built-in model'}",
        task,
        lambda signer, reason: activating.go_back(signer, task, model, reason),
        kind=ModelTask(task).label,
        back=reverse("instruments:instruments"),
    )


def _signing_page(
    request: HttpRequest, title: str, task: str, use_case: Callable[[Signer, str], object], **context: Any
) -> HttpResponse:
    def act(form: forms.ActivationForm) -> str:
        use_case(form.signer(request), form.cleaned_data["reason"])
        return reverse("instruments:instruments")

    done = "Signed. It measures from now on, and kept videos are measured again in the background."
    context |= {"template": "instruments/activate.html", "detects": task == ModelTask.DETECTOR}
    return form_page(request, title, bind(forms.ActivationForm, request), act, submit="Sign", done=done, **context)


def _state(in_use: bool) -> Badge:
    return Badge("In use", "good") if in_use else Badge("Not in use")


def _activations(rows: QuerySet[Activation]) -> Table:
    recent = list(rows.select_related("model", "trial")[:RECENT])
    signed = {one.subject_id: one for one in signatures_of(Activation, [one.pk for one in recent])}
    columns = [
        Column("When", "activated_at"),
        Column("Signature", lambda one: "{0.name}: {0.meaning}".format(signed[str(one.pk)])),
        Column("Model and grounds", lambda one: [part for part in (one.model, one.trial, one.reason) if part]),
    ]
    return Table(columns, recent, "Nothing has been signed into use.")
