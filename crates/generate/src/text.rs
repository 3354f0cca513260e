//! Writes the program. The flag `cf` is true until a rule has fired in the current step.

use std::fmt::Write;

use fastrand::Rng;

use crate::encoding::Encoding;
use crate::machine::{Counter, Machine, Rule};
use crate::{Language, Settings, input_letter, output_letter};

/// Keeps a function far below Java's limit on the size of a method.
const MODES_IN_FUNCTION: usize = 4;
const CALLS_IN_FUNCTION: usize = 16;
/// A larger program's size is estimated from one with this many decoys.
const SAMPLE_DECOYS: usize = 2000;

struct Writer<'a> {
    machine: &'a Machine,
    settings: &'a Settings,
    encoding: Encoding,
    rng: Rng,
    functions: usize,
    out: String,
}

pub(crate) fn program(machine: &Machine, settings: &Settings) -> String {
    let states = machine.rules.len();
    let mut modes = states + (states / 2).max(machine.decoy_labels.len());
    let mut text = write(machine, settings, modes);
    let size = settings.size.unwrap_or(0);
    // More modes need more variables, so each estimate is a little off.
    for round in 0..3 {
        let wanted = (modes as f64 * size as f64 / text.len() as f64) as usize;
        if (round == 0 && text.len() >= size) || text.len().abs_diff(size) < size / 50 {
            break;
        }
        let least = states + machine.decoy_labels.len();
        modes = if round == 0 { wanted.min(modes + SAMPLE_DECOYS) } else { wanted }.max(least);
        text = write(machine, settings, modes);
    }
    text
}

fn write(machine: &Machine, settings: &Settings, modes: usize) -> String {
    let mut rng = Rng::with_seed(settings.seed.rotate_left(32) ^ 1);
    let encoding = Encoding::random(modes, settings, &mut rng);
    let mut order: Vec<usize> = (0..modes).collect();
    order.sort_unstable_by_key(|&mode| encoding.codes[mode]);
    let out = String::new();
    let mut writer = Writer { machine, settings, encoding, rng, functions: 0, out };
    writer.head();
    let top = writer.function(&order, 0);
    writer.main(top);
    writer.out
}

impl Writer<'_> {
    fn in_language<'t>(&self, c: &'t str, java: &'t str) -> &'t str {
        if self.settings.language == Language::C { c } else { java }
    }

    fn head(&mut self) {
        self.out.push_str(self.in_language(
            "#include <stdio.h>\n\nextern void __VERIFIER_error(int);\n\nint cf = 1;\n",
            "import java.io.BufferedReader;\nimport java.io.InputStreamReader;\n\n\
             class Problem {\nboolean cf = true;\n",
        ));
        self.encoding.declare(&mut self.out);
        for counter in 0..self.machine.counters.len() {
            let _ = writeln!(self.out, "int c{counter} = 0;");
        }
    }

    /// Writes a function for these modes, after those that it calls, and returns its number. The
    /// callers have tested the first `known` digits.
    fn function(&mut self, modes: &[usize], known: usize) -> usize {
        let mut body = String::new();
        if modes.len() <= MODES_IN_FUNCTION {
            modes.iter().for_each(|&mode| self.rules(mode, known, &mut body));
        } else if self.settings.hierarchy {
            let digit = |mode: usize| self.encoding.digit(self.encoding.codes[mode], known);
            let groups = modes.chunk_by(|&a, &b| digit(a) == digit(b));
            for (digit, group) in groups.map(|group| (digit(group[0]), group)).collect::<Vec<_>>() {
                let callee = self.function(group, known + 1);
                body.push_str("  if (cf && ");
                self.encoding.test(known, digit, &mut self.rng, &mut body);
                let _ = writeln!(body, ") {{\n    rules{callee}(input);\n  }}");
            }
        } else {
            for group in
                modes.chunks(modes.len().div_ceil(CALLS_IN_FUNCTION).max(MODES_IN_FUNCTION))
            {
                let _ = writeln!(body, "  rules{}(input);", self.function(group, known));
            }
        }
        self.functions += 1;
        let (number, ty) = (self.functions, self.in_language("int", "String"));
        let _ = write!(self.out, "\nvoid rules{number}({ty} input) {{\n{body}}}\n");
        number
    }

    fn rules(&mut self, mode: usize, known: usize, out: &mut String) {
        let code = self.encoding.codes[mode];
        for input in 0..self.settings.inputs {
            let Some(rule) = self.rule(mode, input) else { continue };
            let _ = match self.settings.language {
                Language::C => write!(out, "  if (cf && input == {}", input + 1),
                Language::Java => {
                    write!(out, "  if (cf && input.equals(\"{}\")", input_letter(input))
                }
            };
            let mut positions: Vec<usize> = (known..self.encoding.digits()).collect();
            self.rng.shuffle(&mut positions);
            for position in positions {
                out.push_str(" && ");
                self.encoding.test(
                    position,
                    self.encoding.digit(code, position),
                    &mut self.rng,
                    out,
                );
            }
            if let Rule::Fail { guard: Some((counter, value)), .. } = rule {
                let _ = write!(out, " && c{counter} == {value}");
            }
            let _ = writeln!(out, ") {{\n    cf = {};", self.in_language("0", "false"));
            self.action(rule, code, out);
            out.push_str("  }\n");
        }
    }

    /// A decoy's rules are made up on the spot. They lead anywhere, but nothing leads to them.
    fn rule(&mut self, mode: usize, input: usize) -> Option<Rule> {
        let Some(decoy) = mode.checked_sub(self.machine.rules.len()) else {
            return self.machine.rules[mode][input];
        };
        match self.machine.decoy_labels.get(decoy) {
            Some(&label) if input == label % self.settings.inputs => {
                Some(Rule::Fail { label, guard: None })
            }
            _ => self.rng.bool().then(|| Rule::Move {
                to: self.rng.usize(..self.encoding.codes.len()),
                output: self.rng.usize(..self.settings.outputs),
                counter: None,
            }),
        }
    }

    fn action(&mut self, rule: Rule, code: u64, out: &mut String) {
        let _ = match rule {
            Rule::Fail { label, .. } => {
                writeln!(out, "    {}__VERIFIER_error({label});", self.in_language("", "Errors."))
            }
            Rule::Move { to, output, counter } => {
                self.encoding.update(code, self.encoding.codes[to], &mut self.rng, out);
                if let Some(index) = counter {
                    let Counter { stride, limit } = self.machine.counters[index];
                    let _ = writeln!(out, "    if (c{index} < {limit}) c{index} += {stride};");
                }
                match self.settings.language {
                    Language::C => writeln!(out, "    printf(\"%d\\n\", {});", 26 - output),
                    Language::Java => {
                        writeln!(out, "    System.out.println(\"{}\");", output_letter(output))
                    }
                }
            }
        };
    }

    fn main(&mut self, top: usize) {
        let inputs = self.settings.inputs;
        let _ = match self.settings.language {
            Language::C => write!(
                self.out,
                r#"
int main(void) {{
  while (1) {{
    int input;
    if (scanf("%d", &input) != 1 || input < 1 || input > {inputs})
      return -2;
    cf = 1;
    rules{top}(input);
    if (cf)
      fprintf(stderr, "Invalid input: %d\n", input);
  }}
}}
"#
            ),
            Language::Java => write!(
                self.out,
                r#"
void step(String input) {{
  cf = true;
  rules{top}(input);
  if (cf)
    throw new IllegalArgumentException("no rule takes it");
}}

public static void main(String[] args) throws Exception {{
  BufferedReader stdin = new BufferedReader(new InputStreamReader(System.in));
  Problem problem = new Problem();
  while (true) {{
    String input = stdin.readLine();
    if (input == null)
      return;
    try {{
      problem.step(input);
    }} catch (IllegalArgumentException e) {{
      System.err.println("Invalid input: " + e.getMessage());
    }}
  }}
}}
}}

class Errors {{
  static void __VERIFIER_error(int label) {{
    throw new IllegalStateException("error_" + label);
  }}
}}
"#
            ),
        };
    }
}
