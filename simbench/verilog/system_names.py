"""The system tasks and functions that a patch may add, and what the others do."""

import re

# The tasks that only tell something, as a regular expression.
MESSAGE = r"\$(?:f?(?:display|write|monitor|strobe)[boh]?|info|warning|error|fatal)"

_PRINTING = "display write monitor strobe swrite"
_HARMLESS = """
    monitoron monitoroff info warning error fatal static_assert stacktrace
    sformat sformatf psprintf sscanf
    time stime realtime timeformat printtimescale timeunit timeprecision
    signed unsigned cast rtoi itor realtobits bitstoreal shortrealtobits bitstoshortreal
    bits typename isunbounded dimensions unpacked_dimensions left right low high increment size
    clog2 ln log10 exp sqrt pow floor ceil sin cos tan asin acos atan atan2 hypot
    sinh cosh tanh asinh acosh atanh abs min max
    countbits countones onehot onehot0 isunknown
    sampled rose fell stable changed past global_clock inferred_clock inferred_disable
    past_gclk rose_gclk fell_gclk stable_gclk changed_gclk
    future_gclk rising_gclk falling_gclk steady_gclk changing_gclk
    random urandom urandom_range dist_uniform dist_normal dist_exponential dist_poisson
    dist_chi_square dist_t dist_erlang
    setup hold setuphold recovery removal recrem skew timeskew fullskew period width nochange
    root unit
"""
ALLOWED = frozenset(
    [f"${name}" for name in _HARMLESS.split()]
    + [f"${name}{base}" for name in _PRINTING.split() for base in ("", "b", "o", "h")]
)

# Only the wording and the verdict depend on this table: a name in neither list is refused as unknown.
_EFFECTS = {
    "ends the simulation": r"finish\w*|stop|exit",
    "runs a command": r"system",
    "calls foreign code": r"c\d*|cpure\d*|ivl\w*|vpi\w*",
    "touches files": r"f(?:open[arw]?|close|flush|eof|error|getc|gets|putc|read|scanf|seek|tell)"
    r"|f(?:display|write|monitor|strobe)[boh]?|ungetc|rewind|s?readmem\w*|writemem\w*|dump\w*"
    r"|sdf_annotate|table_model|(?:no)?(?:log|key)|input|(?:inc)?save|restart|\w*coverage\w*",
    "reads the simulator's command line": r"(?:test|value)\$plusargs",
    "steers the simulation": r"assert(?:on|off|kill|control|(?:pass|fail|vacuous|nonvacuous)o(?:n|ff))"
    r"|deposit|reset(?:_count|_value)?|scope|showscopes|showvars|list|countdrivers|getpattern"
    r"|simparam(?:\$str)?|get_initial_random_seed|q_\w+|a?sync\$[\w$]+",
}


def effect_of(name: str) -> str | None:
    """Why a name outside `ALLOWED` is forbidden, or None if it looks like a typing mistake."""
    return next((effect for effect, names in _EFFECTS.items() if re.fullmatch(names, name[1:])), None)
