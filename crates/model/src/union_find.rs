//! Disjoint sets over `0..len`. The smallest member names each set.

pub struct UnionFind(Vec<u32>);

impl UnionFind {
    pub fn new(len: usize) -> Self {
        Self((0..len as u32).collect())
    }

    pub fn find(&mut self, member: usize) -> usize {
        let mut at = member;
        while self.0[at] as usize != at {
            self.0[at] = self.0[self.0[at] as usize];
            at = self.0[at] as usize;
        }
        at
    }

    /// Returns false if the two were in one set already.
    pub fn union(&mut self, one: usize, other: usize) -> bool {
        let (one, other) = (self.find(one), self.find(other));
        self.0[one.max(other)] = one.min(other) as u32;
        one != other
    }

    /// Numbers the sets from 0 in order of their smallest members. Returns each member's set, and the count.
    pub fn into_labels(mut self) -> (Vec<usize>, usize) {
        let mut labels = Vec::with_capacity(self.0.len());
        let mut count = 0;
        for member in 0..self.0.len() {
            let root = self.find(member);
            labels.push(if root == member { count } else { labels[root] });
            count += usize::from(root == member);
        }
        (labels, count)
    }
}
