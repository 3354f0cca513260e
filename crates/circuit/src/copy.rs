//! Builds the expressions of one graph in another, each when it is first asked for.

use crate::{Graph, Node, Op};

pub struct Copier<'a> {
    from: &'a Graph,
    images: Vec<Option<Node>>,
}

impl<'a> Copier<'a> {
    pub fn new(from: &'a Graph) -> Self {
        Self { from, images: vec![None; from.len()] }
    }

    /// Says what stands for an input or a latch, before anything that reads it is copied.
    pub fn set(&mut self, leaf: Node, image: Node) {
        self.images[leaf.index()] = Some(image);
    }

    pub fn copy(&mut self, root: Node, to: &mut Graph) -> Node {
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            let (op, images) = (self.from.op(node), &mut self.images);
            if images[node.index()].is_some() {
                pending.pop();
            } else if let Some(operand) = op.operands().find(|it| images[it.index()].is_none()) {
                pending.push(operand);
            } else {
                assert!(!matches!(op, Op::Input(_) | Op::Latch(_)), "a leaf without an image");
                let op = op.map(|it| images[it.index()].expect("it was just copied"));
                images[node.index()] = Some(to.rebuild(op, self.from.width(node)));
            }
        }
        self.images[root.index()].expect("it was just copied")
    }
}
