"""Where the parts of a checkpoint used to be."""

from typing import Any

File = dict[str, Any]


def from_version_1(file: File) -> File:
    """As version 2. Version 1 kept the algorithm's state by hand, beside the data's."""
    resume, ranks = dict(file["resume"]), []
    target = _under("target_network.", resume.pop("target"))
    for old in resume["ranks"]:
        data = dict(old)
        means = {"loss": data.pop("mean_loss"), "mean_q": data.pop("mean_q")}
        columns = {name: x for name, x in data["buffer"]["data"].items() if x.numel()}
        data["buffer"] = data["buffer"] | {"data": columns}
        fields = {
            "updates": file["progress"]["steps"],
            "_sums": {key: x["mean_value"] for key, x in means.items() if x["weight"]},
            "_counts": {key: int(x["weight"]) for key, x in means.items() if x["weight"]},
        }
        ranks.append({"data": data, "algorithm": {"tensors": target, "fields": fields}})
    return file | {"resume": resume | {"ranks": ranks}}


def from_runs_file(file: File) -> File:
    """A `last.ckpt` had none of Lightning's parts. These are as Lightning 2.6 writes them."""
    resume, steps = dict(file["resume"]), file["progress"]["steps"]
    state = _under("network.", resume.pop("network", file["weights"]))
    state |= _under("algorithm.", resume["ranks"][0]["algorithm"]["tensors"])
    if file["config"]["learning"].get("average"):
        state |= _under("average.", file["weights"])
    taken = {"total": {"ready": steps, "completed": steps}, "current": {}}
    counts = {"optimizer": {"step": taken, "zero_grad": {"total": {}, "current": {}}}}
    loop = {
        "epoch_loop.state_dict": {"_batches_that_stepped": steps},
        "epoch_loop.automatic_optimization.optim_progress": counts,
    }
    lightnings = {
        "pytorch-lightning_version": "2.6.0",
        "state_dict": state,
        "optimizer_states": [{"state": resume.pop("optimizer")}],
        "lr_schedulers": [],
        "callbacks": {},
        "loops": {"fit_loop": loop, "validate_loop": {}, "test_loop": {}},
    }
    if scaler := resume.pop("precision"):
        lightnings["MixedPrecision"] = dict(scaler)
    return file | lightnings | resume.pop("averaging", {}) | {"resume": resume}


def from_trainers_file(file: File) -> File:
    """What `ModelCheckpoint` wrote had only Lightning's parts, and a key `gridq`."""
    ours, config = file["gridq"], file["hyper_parameters"]
    part = "average." if ours["steps"] and config["learning"].get("average") else "network."
    state = {name.replace("_orig_mod.", ""): x for name, x in file["state_dict"].items()}
    progress = {"validated_steps": 0, "validated_seconds": 0.0, "best_win_rate": -1.0}
    parts = {
        "format": "gridq",
        "name": ours["name"],
        "processes": ours["processes"],
        "config": config,
        "weights": {key.removeprefix(part): x for key, x in state.items() if key.startswith(part)},
        "progress": progress | {key: ours[key] for key in ("steps", "seconds", "moves")},
        "history": {},
    }
    if "ranks" in ours:
        parts["resume"] = {"ranks": ours["ranks"]}
    return {key: x for key, x in file.items() if key != "gridq"} | parts


def todays_names(state: File) -> File:
    """The first files of a user's own Trainer had nothing of ours, and the module held `target`."""
    return {
        f"algorithm.target_network{key[6:]}" if key.startswith("target.") else key: tensor
        for key, tensor in state.items()
    }


def _under(prefix: str, tensors: File) -> File:
    return {prefix + name: tensor for name, tensor in tensors.items()}
