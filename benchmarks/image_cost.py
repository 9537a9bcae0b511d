"""The CPU of `apply --registry` on 50 keyless images, beside Kyverno's CLI. It fails unless usher takes a tenth.

The runner of the image cases makes the registry, the private Sigstore and the signatures, and then calls this file as
the command under test.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measures import cpu_of, median_ratio
from servers import ROOT, USHER

IMAGES, ROUNDS, LEAST_RATIO = 50, 31, 10
TOOLS = Path(os.environ.get("USHER_SUITES", ROOT.parent / "shared" / "suites")).parent / "tools"


def measure(usher: str, figures: str, arguments: list[str]) -> None:
    seconds: dict[str, list[float]] = {"kyverno": [], usher: []}
    for program in list(seconds) * ROUNDS:
        taken, output = cpu_of([program, *arguments], check=True)
        seconds[program].append(taken)
        if output.count("verified image signatures") != IMAGES:
            sys.exit(f"{program} did not verify every image: {output[-400:]}")
    Path(figures).write_text(json.dumps(list(seconds.values())))
    print(output)


def main() -> None:
    names = [f"app{index}" for index in range(IMAGES)]
    keyless = {"subject": "https://git.example/acme/*", "issuer": "https://oidc.example",
               "rekor": {"url": "http://<api>"}}
    case = {"name": "cost", "make": f"for n in {' '.join(names)}; do push $n; sign $n alice $log $(as ci); done",
            "verify": {"attestors": [{"entries": [{"keyless": keyless}]}]}, "want": dict.fromkeys(names, "pass")}
    with tempfile.TemporaryDirectory() as folder:
        cases, command, figures = (Path(folder) / name for name in ("cases.yaml", "command", "figures"))
        cases.write_text(json.dumps({"cases": [case]}))
        command.write_text(f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(ROOT / 'benchmarks')!r})\n"
                           f"import image_cost\nimage_cost.measure({str(USHER)!r}, {str(figures)!r}, sys.argv[1:])\n")
        command.chmod(0o755)
        subprocess.run([TOOLS / "image-cases", command, cases], check=True)
        kyverno, usher = json.loads(figures.read_text())
    ratio = median_ratio(kyverno, usher)
    print(f"{IMAGES} keyless images: Kyverno's CLI {statistics.median(kyverno):.2f} s of CPU, "
          f"usher {statistics.median(usher):.2f} s: {ratio:.1f} times less (at least {LEAST_RATIO})")
    sys.exit(ratio < LEAST_RATIO)


if __name__ == "__main__":
    main()
