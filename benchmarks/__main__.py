"""Every benchmark, or those named, as Markdown tables: python -m benchmarks [NAME ...]"""

import subprocess
import sys

NAMES = (
    "radar",
    "slices",
    "layers",
    "photos",
    "gpu",
    "platform_surveys",
    "scale",
    "overview",
    "features",
    "report",
    "idle",
    "load",
    "adapting",
)

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"There is no benchmark {name!r}; choose from {', '.join(NAMES)}.")
    print(f"## {name}\n", flush=True)
    # A command's peak memory counts that of the process that starts it, so each benchmark starts afresh.
    subprocess.run([sys.executable, "-c", f"from benchmarks.{name} import main; main()"], check=True)
