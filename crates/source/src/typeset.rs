//! The signs of formulas as papers print them.

/// Letters are the operators of temporal logic, which come in bold, italic, script and sans-serif.
const SIGNS: [(&str, &str); 17] = [
    ("≤⩽", "<="),
    ("≥⩾", ">="),
    ("≠", "!="),
    ("∧", "&&"),
    ("∨", "||"),
    ("¬", "!"),
    ("→⟶", "->"),
    ("⇒⟹", "=>"),
    ("↔⟷⇔⟺", "<=>"),
    ("−–", "-"),
    ("×", "*"),
    ("□◻☐⬜𝐆𝐺𝒢𝖦", "G"),
    ("◇◊♢⋄♦𝐅𝐹ℱ𝖥", "F"),
    ("○◯∘𝐗𝑋𝒳𝖷", "X"),
    ("𝐔𝑈𝒰𝖴", "U"),
    ("𝐖𝑊𝒲𝖶", "W"),
    ("𝐑𝑅ℛ𝖱", "R"),
];

/// How a typeset sign is typed on a keyboard.
#[inline]
pub fn typed_sign(sign: char) -> Option<&'static str> {
    if sign.is_ascii() {
        return None;
    }
    SIGNS.iter().find(|entry| entry.0.contains(sign)).map(|entry| entry.1)
}
