"""One 32-128-1 backprop step on each kernel tier."""

import subprocess

from measure import PROGRAMS, Sample

MEANINGS = {
    "scalar": "portable kernels, vectoriser off",
    "portable": "portable kernels, as shipped",
    "avx2": "AVX2 kernels",
    "neon": "NEON kernels",
    "arithmetic": "limit: a root and a division for each weight",
    "memory": "limit: reading and writing each weight and its moments",
}


def time_steps(rounds: int) -> dict[str, Sample]:
    samples: dict[str, Sample] = {}
    for line in subprocess.check_output([PROGRAMS / "step", str(rounds)], text=True).splitlines():
        name, nanoseconds = line.split()
        samples.setdefault(name, Sample([])).values.append(float(nanoseconds) / 1000)
    return samples


def main() -> None:
    samples = time_steps(9)
    print("Microseconds of CPU time for one step: median (least to most) of 9 rounds")
    for name, sample in samples.items():
        print(f"  {MEANINGS[name]:56} {sample}")
    if "avx2" in samples:
        print(f"AVX2 is {samples['scalar'].median / samples['avx2'].median:.1f} times as fast as"
              " the portable kernels with the vectoriser off")


if __name__ == "__main__":
    main()
