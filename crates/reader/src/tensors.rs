//! The file of weights. It is built in, so a fault in it is a fault of the build, and tests find it.

use safetensors::SafeTensors;

pub struct Tensors(SafeTensors<'static>);

impl Tensors {
    pub fn new(file: &'static [u8]) -> Self {
        Self(SafeTensors::deserialize(file).expect("the weights are in the safetensors format"))
    }

    pub fn bytes(&self, name: &str) -> &'static [u8] {
        self.0.tensor(name).unwrap_or_else(|error| panic!("the weights: {error}")).data()
    }

    pub fn floats(&self, name: &str) -> Vec<f32> {
        self.bytes(name).as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
    }

    pub fn array<const LENGTH: usize>(&self, name: &str) -> [f32; LENGTH] {
        self.floats(name).try_into().expect("the weights have the shapes that training gives them")
    }
}
