"""The tool-info module with which BenchExec runs Wherefore on SV-COMP's C tasks."""

from benchexec import result
from benchexec.tools.sv_benchmarks_util import ILP32, LP64, get_data_model_from_task
from benchexec.tools.template import BaseTool2

VERDICT = "SV-COMP verdict: "
VERDICTS = {
    "true": result.RESULT_TRUE_PROP,
    "false": result.RESULT_FALSE_PROP,
    "false(unreach-call)": result.RESULT_FALSE_REACH,
    "false(no-overflow)": result.RESULT_FALSE_OVERFLOW,
    "unknown": result.RESULT_UNKNOWN,
}
ERRORS = {2: "unsupported input", 4: "internal error"}
# Wherefore stops a little before BenchExec would, so that it can say how far it has come.
SHARE_OF_LIMITS = 0.9


def value_of(option: str, options: list[str]) -> str | None:
    """What the user gives for an option, as `--name value` or as `--name=value`."""
    for word, following in zip(options, [*options[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name == option:
            return value if equals else following
    return None


class Tool(BaseTool2):  # type: ignore[misc]
    def name(self) -> str:
        return "Wherefore"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("wherefore"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="wherefore "))

    def cmdline(
        self,
        executable: str,
        options: list[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        threads = int(value_of("--threads", options) or rlimits.cpu_cores or 1)
        # `--timeout` is wall time, in which each thread uses up its own share of the CPU time.
        limits = [rlimits.walltime, rlimits.cputime and rlimits.cputime / threads]
        seconds = min(filter(None, limits), default=None)
        derived = {
            "--properties": task.property_file,
            "--data-model": get_data_model_from_task(task, {ILP32: "ILP32", LP64: "LP64"}),
            "--timeout": seconds and seconds * SHARE_OF_LIMITS,
            "--memory": rlimits.memory and f"{int(rlimits.memory * SHARE_OF_LIMITS) >> 20}M",
            "--threads": threads if rlimits.cputime else rlimits.cpu_cores,
        }
        command = [executable, "check", task.single_input_file, "--sv-comp", *options]
        for option, value in derived.items():
            if value and value_of(option, options) is None:
                command += [option, str(value)]
        return command

    def determine_result(self, run: BaseTool2.Run) -> str:
        for line in reversed(run.output):
            if line.startswith(VERDICT):
                return str(VERDICTS.get(line.removeprefix(VERDICT), result.RESULT_ERROR))
        cause = ERRORS.get(run.exit_code.value)
        return str(result.RESULT_ERROR) + (f" ({cause})" if cause else "")
