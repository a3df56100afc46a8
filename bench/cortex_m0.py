"""Builds C for a Cortex-M0+ as firmware would, with its library routines, and runs it emulated."""

import struct
import subprocess
from pathlib import Path
from typing import Any

import unicorn
from unicorn import arm_const

COMPILER = ["arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", "-Os", "-std=c99"]
LINKER = ["-ffunction-sections", "-fdata-sections", "-nostartfiles", "-Wl,--gc-sections,-e,run"]
CODE, RAM, RAM_BYTES = 0x8000, 0x20000000, 0x100000
INPUTS, OUTPUTS, STACK_TOP = RAM, RAM + 0x40000, RAM + RAM_BYTES
RETURN = 0x1000


class Firmware:
    """`source` defines run(inputs, outputs). Only what that reaches is linked."""

    def __init__(self, folder: Path, source: str, *options: str) -> None:
        (folder / "firmware.c").write_text(source)
        command = [*COMPILER, *LINKER, *options, "firmware.c", "-lm", "-o", "firmware.elf"]
        subprocess.run(command, cwd=folder, check=True)
        self.symbols = subprocess.check_output(
            ["arm-none-eabi-nm", "-j", "firmware.elf"], cwd=folder, text=True
        ).split()
        elf = (folder / "firmware.elf").read_bytes()
        self._entry, table = struct.unpack_from("<II", elf, 24)
        self._machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self._machine.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M0)
        self._machine.mem_map(0, 0x1000000)
        self._machine.mem_map(RAM, RAM_BYTES)
        for index in range(struct.unpack_from("<H", elf, 44)[0]):
            kind, offset, address, _, size = struct.unpack_from("<5I", elf, table + 32 * index)
            if kind == 1:
                self._machine.mem_write(address, elf[offset : offset + size])
        sizes = subprocess.check_output(["arm-none-eabi-size", "firmware.elf"], cwd=folder)
        text, data = sizes.splitlines()[1].split()[:2]
        self.flash_bytes = int(text) + int(data)
        self.stack_bytes = 0

    def run(self, inputs: bytes, output_bytes: int) -> tuple[int, bytes]:
        """Returns what `run` returns and writes."""
        machine = self._machine
        machine.mem_write(INPUTS, inputs)
        machine.reg_write(arm_const.UC_ARM_REG_R0, INPUTS)
        machine.reg_write(arm_const.UC_ARM_REG_R1, OUTPUTS)
        machine.reg_write(arm_const.UC_ARM_REG_SP, STACK_TOP)
        machine.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
        machine.emu_start(self._entry, RETURN)
        result = machine.reg_read(arm_const.UC_ARM_REG_R0)
        return result, bytes(machine.mem_read(OUTPUTS, output_bytes))

    def instructions(self, inputs: bytes) -> int:
        """Counts one run's instructions, and raises `stack_bytes` to its depth."""
        count = 0
        # By each basic block's place and size.
        lengths: dict[tuple[int, int], int] = {}

        def enter(machine: Any, address: int, size: int, _: object) -> None:
            nonlocal count
            if (address, size) not in lengths:
                halves = iter(struct.unpack(f"<{size // 2}H", machine.mem_read(address, size)))
                # An instruction of two halves starts with 11101 or more.
                lengths[address, size] = len([h < 0xE800 or next(halves) for h in halves])
            count += lengths[address, size]
            depth = STACK_TOP - machine.reg_read(arm_const.UC_ARM_REG_SP)
            self.stack_bytes = max(self.stack_bytes, depth)

        hook = self._machine.hook_add(unicorn.UC_HOOK_BLOCK, enter)
        self._machine.ctl_flush_tb()
        self.run(inputs, 0)
        self._machine.hook_del(hook)
        self._machine.ctl_flush_tb()
        return count
