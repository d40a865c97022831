//! Compares lists in which an item may stand more than once.

pub struct Pairing<'a, T> {
    pub paired: Vec<&'a T>,
    pub unpaired: Vec<&'a T>,
}

/// Sorts `items` by whether one of `others` is the same, and keeps their order. Each of `others` counts only once.
pub fn pair<'a, T>(
    items: &'a [T],
    others: &[T],
    is_same: impl Fn(&T, &T) -> bool,
) -> Pairing<'a, T> {
    let mut unused: Vec<_> = others.iter().collect();
    let mut pairing = Pairing { paired: Vec::new(), unpaired: Vec::new() };
    for item in items {
        match unused.iter().position(|other| is_same(item, other)) {
            Some(position) => {
                unused.swap_remove(position);
                pairing.paired.push(item);
            }
            None => pairing.unpaired.push(item),
        }
    }
    pairing
}

/// Those of `wanted` that `present` lacks. Each of `present` stands for only one.
pub fn missing<'a, T: PartialEq>(wanted: &'a [T], present: &[T]) -> Vec<&'a T> {
    pair(wanted, present, T::eq).unpaired
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_is_paired_only_once_and_the_order_is_kept() {
        let pairing =
            pair(&["a1", "b1", "a2", "c1"], &["c9", "a9"], |one, other| one[..1] == other[..1]);
        assert_eq!(pairing.paired, [&"a1", &"c1"]);
        assert_eq!(pairing.unpaired, [&"b1", &"a2"]);
    }
}
