//! The key with which an embedded host's own tokens are signed.

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use jsonwebtoken::{
    Algorithm, DecodingKey, EncodingKey, Header,
    jwk::{Jwk, ThumbprintHash},
};
use serde_json::{Map, Value};

/// An ES256 key.
pub struct SigningKey {
    private: EncodingKey,
    public: Jwk,
}

impl SigningKey {
    /// A new key, as PKCS #8.
    pub fn generate() -> Result<Vec<u8>, String> {
        let document =
            EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).and_then(|pair| pair.to_pkcs8v1());
        document.map(|document| document.as_ref().to_vec()).map_err(|_| "no key could be generated".into())
    }

    pub fn from_pkcs8(bytes: &[u8]) -> Result<Self, String> {
        let private = EncodingKey::from_ec_der(bytes);
        let mut public =
            Jwk::from_encoding_key(&private, Algorithm::ES256).map_err(|error| error.to_string())?;
        public.common.key_id =
            Some(public.thumbprint(ThumbprintHash::SHA256).map_err(|error| error.to_string())?);
        Ok(Self { private, public })
    }

    pub(super) fn id(&self) -> String {
        self.public.common.key_id.clone().unwrap_or_default()
    }

    pub(super) fn decoding(&self) -> Result<DecodingKey, String> {
        DecodingKey::from_jwk(&self.public).map_err(|error| error.to_string())
    }

    /// The public half, as a JWK set.
    pub fn public_keys(&self) -> Value {
        serde_json::json!({"keys": [self.public]})
    }

    pub fn sign(&self, claims: &Map<String, Value>) -> Result<String, String> {
        let mut header = Header::new(Algorithm::ES256);
        header.kid = Some(self.id());
        jsonwebtoken::encode(&header, claims, &self.private).map_err(|error| error.to_string())
    }
}
