//! States as strings of variable-length numbers, in the words that the store keeps.

/// Seven bits to a byte, with the sign in the lowest bit.
pub(super) fn pack(state: impl Iterator<Item = i64>) -> Vec<u64> {
    let mut words = Vec::with_capacity(state.size_hint().0 / 4 + 1);
    let (mut word, mut shift) = (0, 0);
    let mut push = |byte: u64| {
        word |= byte << shift;
        shift = (shift + 8) % u64::BITS;
        if shift == 0 {
            words.push(std::mem::take(&mut word));
        }
    };
    for value in state {
        let mut rest = ((value << 1) ^ (value >> 63)) as u64;
        while rest >= 0x80 {
            push(rest & 0x7F | 0x80);
            rest >>= 7;
        }
        push(rest);
    }
    words.extend((shift != 0).then_some(word));
    words
}

/// The first `count` numbers. The store may have added zero words.
pub(super) fn unpack(words: &[u64], count: usize) -> impl Iterator<Item = i64> {
    let mut at = 0;
    (0..count).map(move |_| {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = words[at / 8] >> (at % 8 * 8);
            number |= (byte & 0x7F) << shift;
            (at, shift) = (at + 1, shift + 7);
            if byte & 0x80 == 0 {
                return (number >> 1) as i64 ^ -((number & 1) as i64);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_come_back_as_they_were_packed() {
        let states: [&[i64]; 4] = [&[], &[0; 8], &[0, -1, 63, 64], &[i64::MIN, i64::MAX, -65, 0]];
        for state in states {
            let packed = pack(state.iter().copied());
            assert_eq!(unpack(&packed, state.len()).collect::<Vec<_>>(), state);
        }
    }
}
