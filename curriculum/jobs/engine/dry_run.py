"""`dry_run=true`: how much work a job is, and how long it will take."""

from curriculum.features.compute import FeatureRequest
from curriculum.fields.result import Fields
from curriculum.inputs.inputs import Inputs, TrainingText
from curriculum.results.result import Result
from curriculum.study.estimate import (
    Workload,
    seconds_of_a_training,
    seconds_of_fits,
    seconds_to_prepare,
)


def dry_run(job: str, inputs: Inputs, workload: Workload) -> Result:
    remarks = [workload.caveat] if workload.caveat else []
    if workload.seconds:
        return Result(Fields(job=job, trainings=None, estimated_seconds=workload.seconds, remarks=remarks))
    evaluators = inputs.evaluators
    workers = workload.busy_workers(inputs.pool.workers)
    seconds = 0.0
    if isinstance(inputs.source, TrainingText):
        text = inputs.text
        if isinstance(text.features, FeatureRequest):
            seconds += text.features.estimate_seconds()
        if text.folds:
            evaluators[text.folds.evaluator.name] = text.folds.evaluator
        if workload.trainings:
            training = seconds_of_a_training(text.corpus, text.recipe, inputs.pool)
            if training is None:
                remarks.append("That leaves out your own learner's time.")
            first, further = seconds_to_prepare(text.corpus, text.recipe)
            if further and workload.trainings > 1:
                remarks.append("That is an upper bound, since trainings that read the same sentences share that work.")
            stand_in = inputs.stand_in()
            fits = seconds_of_fits(workload, evaluators, stand_in, inputs.devices.local) if stand_in else 0.0
            seconds += (first + further * (workload.trainings - 1)) / inputs.pool.workers
            seconds += (workload.trainings * (training or 0) + fits) / workers
    elif inputs.source is not None:
        seconds = seconds_of_fits(workload, evaluators, inputs.source, inputs.devices.local)
    work = Fields(trainings=workload.trainings, fits=sum(workload.fits.values()), workers=workers)
    return Result(work.update(Fields(job=job, estimated_seconds=seconds, remarks=remarks)))
