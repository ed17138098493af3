"""Boots ROOT.img with two look-alike USB serial adapters, each wired to an emulated console on this side."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from greenhouse_bridge.emulator import Emulator


def main(root: Path) -> int:
    with (
        tempfile.TemporaryDirectory() as folder,
        Emulator(Path(folder, "inside"), {"outside_temperature": 35, "outside_humidity": 60}) as inside,
        Emulator(Path(folder, "outside"), {"outside_temperature": 10, "outside_humidity": 80, "wind": 0}) as outside,
    ):
        command = ["timeout", "--foreground", "3600", "qemu-system-x86_64", "-m", "1024", "-smp", "2", "-nodefaults"]
        command += ["-accel", os.environ.get("ACCEL", "tcg")]  # nested KVM can open and still hang the guest
        command += ["-cpu", "Nehalem"]  # QEMU 7's AVX2 faults when numpy sorts an array at the end of a page
        command += ["-display", "none", "-serial", "stdio", "-nic", "none", "-rtc", "base=2001-01-01"]
        command += ["-kernel", str(max(root.glob("boot/vmlinuz-*"))), "-initrd", str(max(root.glob("boot/initrd*")))]
        # The guest loads the USB controller's driver when it wants the loggers plugged in.
        options = "root=/dev/vda rw console=ttyS0 quiet loglevel=1 systemd.show_status=0 modprobe.blacklist=xhci_pci"
        options += f" host_time={time.time():.0f}"
        command += ["-append", options, "-drive", f"file={root}.img,format=raw,if=virtio,cache=unsafe"]
        command += ["-device", "qemu-xhci,addr=10"]
        for port, console in enumerate([inside, outside], 1):
            command += ["-chardev", f"serial,id=c{port},path={console.path}"]
            command += ["-device", f"usb-serial,chardev=c{port},port={port},serial=0001"]
        passed = False
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, errors="replace"
        ) as guest:
            for line in guest.stdout:
                print(line, end="", flush=True)
                passed |= line.strip() == "All passed."
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
