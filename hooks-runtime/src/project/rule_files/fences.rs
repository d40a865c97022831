//! Follows a Markdown text in and out of its code blocks.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Line {
    Prose,
    /// It opens or closes a block.
    Fence,
    Code,
}

#[derive(Default)]
pub struct Fences<'a> {
    open: Option<&'a str>,
}

impl<'a> Fences<'a> {
    /// To be given each line in turn.
    pub fn classify(&mut self, line: &'a str) -> Line {
        let line = line.trim();
        let after_fence = line.trim_start_matches(['`', '~']);
        let fence = &line[..line.len() - after_fence.len()];
        match self.open {
            Some(open) if fence.starts_with(open) && after_fence.is_empty() => {
                self.open = None;
                Line::Fence
            }
            Some(_) => Line::Code,
            None if fence.len() >= 3 && !after_fence.contains('`') => {
                self.open = Some(fence);
                Line::Fence
            }
            None => Line::Prose,
        }
    }
}
