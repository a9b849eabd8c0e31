//! Encrypts a message so that only its browser can read it, as RFC 8291 says.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use handraise_inbox::PushKeys;
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::agreement::{self, ECDH_P256, EphemeralPrivateKey, UnparsedPublicKey};
use ring::error::Unspecified;
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::{self, SystemRandom};

use crate::Failure;

/// The most that every push service takes, and the size of the one record that is sent.
const BODY_BYTES: u32 = 4096;
const LAST_RECORD: u8 = 2;

/// What the keys of one message are derived from.
struct Exchange<'a> {
    salt: [u8; 16],
    auth: [u8; 16],
    receiver: &'a [u8],
    sender: &'a [u8],
    shared: &'a [u8],
}

/// The body of a push, in the `aes128gcm` coding.
pub(super) fn encrypt(message: &[u8], keys: &PushKeys) -> Result<Vec<u8>, Failure> {
    let body = exchange_and_seal(message, keys).map_err(|Unspecified| {
        Failure::new(
            "the keys cannot be used: `p256dh` must be a P-256 public key and `auth` 16 bytes, both in base64url",
        )
    })?;
    match body.len() <= BODY_BYTES as usize {
        true => Ok(body),
        false => Err(Failure::new("the notice is too large for a push")),
    }
}

fn exchange_and_seal(message: &[u8], keys: &PushKeys) -> Result<Vec<u8>, Unspecified> {
    let decode = |key: &str| {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(key.trim_end_matches('='));
        bytes.or(Err(Unspecified))
    };
    let (receiver, auth) = (&decode(&keys.p256dh)?, decode(&keys.auth)?[..].try_into()?);
    let random = SystemRandom::new();
    let private = EphemeralPrivateKey::generate(&ECDH_P256, &random)?;
    let (sender, salt) = (
        private.compute_public_key()?,
        rand::generate(&random)?.expose(),
    );
    let peer = UnparsedPublicKey::new(&ECDH_P256, receiver);
    agreement::agree_ephemeral(private, &peer, |shared| {
        let sender = sender.as_ref();
        Exchange {
            salt,
            auth,
            receiver,
            sender,
            shared,
        }
        .seal(message)
    })?
}

impl Exchange<'_> {
    fn seal(&self, message: &[u8]) -> Result<Vec<u8>, Unspecified> {
        let info = [b"WebPush: info\0", self.receiver, self.sender];
        let secret = derive(&self.auth, self.shared, &info)?;
        let key = derive(&self.salt, &secret, &[b"Content-Encoding: aes128gcm\0"])?;
        let nonce = derive(&self.salt, &secret, &[b"Content-Encoding: nonce\0"])?;

        let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key[..16])?);
        let nonce = Nonce::try_assume_unique_for_key(&nonce[..12])?;
        let mut record = [message, &[LAST_RECORD]].concat();
        key.seal_in_place_append_tag(nonce, Aad::empty(), &mut record)?;
        let (size, key_length) = (BODY_BYTES.to_be_bytes(), [self.sender.len() as u8]);
        Ok([&self.salt[..], &size, &key_length, self.sender, &record].concat())
    }
}

/// One block of HKDF. A shorter output is the start of it.
fn derive(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> Result<[u8; 32], Unspecified> {
    let (key, mut block) = (Salt::new(HKDF_SHA256, salt).extract(secret), [0; 32]);
    key.expand(info, HKDF_SHA256)?.fill(&mut block)?;
    Ok(block)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// ring takes no given private key, so this starts from the secret that the example's keys share.
    #[test]
    fn the_example_of_rfc_8291_comes_out() {
        let bytes = |text| BASE64_URL_SAFE_NO_PAD.decode(text).unwrap();
        let exchange = Exchange {
            salt: bytes("DGv6ra1nlYgDCS1FRnbzlw").try_into().unwrap(),
            auth: bytes("BTBZMqHH6r4Tts7J_aSIgg").try_into().unwrap(),
            receiver: &bytes(
                "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4",
            ),
            sender: &bytes(
                "BP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A8",
            ),
            shared: &bytes("kyrL1jIIOHEzg3sM2ZWRHDRB62YACZhhSlknJ672kSs"),
        };
        let body = exchange.seal(b"When I grow up, I want to be a watermelon");
        assert_eq!(
            BASE64_URL_SAFE_NO_PAD.encode(body.unwrap()),
            "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN"
        );
    }
}
