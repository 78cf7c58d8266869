import yaml

from tests.rig import ROOT, settings_for

KUBERNETES = ROOT / "deploy" / "kubernetes"
OWN_MB = 512
"""The worker's own process, and the one that sandboxes are forked from."""


def _mb(size):
    return int(size.removesuffix("Gi")) * 1024


def test_a_worker_at_all_its_limits_fits_in_its_pod(tmp_path):
    [generator] = yaml.safe_load((KUBERNETES / "kustomization.yaml").read_text())["configMapGenerator"]
    given = dict(line.removeprefix("THREADSHEET_").lower().split("=") for line in generator["literals"])
    settings = settings_for(tmp_path, **{name: value for name, value in given.items() if name != "home"})
    pod = yaml.safe_load((KUBERNETES / "worker.yaml").read_text())["spec"]["template"]["spec"]
    disks = {volume["name"]: _mb(volume["emptyDir"]["sizeLimit"]) for volume in pod["volumes"] if "emptyDir" in volume}
    turns, cell = settings.concurrency, settings.cell_memory_mb
    workbooks = max(1, settings.reading_memory_mb // (2 * cell))

    memory = OWN_MB + settings.idle_memory_mb + (turns + workbooks) * cell
    assert memory <= _mb(pod["containers"][0]["resources"]["limits"]["memory"])
    assert settings.cache_mb + turns * (settings.max_upload_mb + cell) <= disks["data"]
    assert turns * (settings.spill_mb + cell) <= disks["tmp"]
