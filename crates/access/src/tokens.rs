//! Makes, lists and revokes tokens. Each change is durable when it returns.

use milepost_api as api;
use milepost_engine::{Caller, Error, Result};
use milepost_model::limits;
use milepost_model::time::{Period, Time};

use crate::directory::{Account, Directory, Token, check_new, checked_attributes, checked_rights, within};
use crate::{Access, Credential, new_token, secrets};

const USUAL_LIFE: &str = "1 year";
/// The provider is not asked about a token, so one must not long outlast its user's removal there.
const PROVIDED_LIFE: &str = "30 days";

fn told(directory: &Directory, number: u64, token: &Token) -> api::Token {
    api::Token {
        number,
        name: token.name.clone(),
        user: token.user.and_then(|user| directory.name_of(user)).map(String::from),
        rights: token.rights.clone(),
        attributes: token.attributes.clone(),
        created_at: Time(number as i64).to_string(),
        expires_at: token.expires_at.map(|end| end.to_string()),
    }
}

fn is_in_charge(caller: &Caller, token: &Token) -> bool {
    caller.rights.admin || token.user == Some(caller.number)
}

impl Access {
    /// When a token or a feed that acts for `user` expires.
    pub(crate) fn end_of_life(&self, user: Option<u64>, wanted: Option<&str>, usual: &str) -> Result<Option<Time>> {
        let is_provided =
            user.is_some_and(|user| self.directory().users.get(&user).is_some_and(|it| it.provider.is_some()));
        let micros = |text| Period::parse(text).map(|period| period.micros).map_err(Error::Invalid);
        let usual = micros(if is_provided { PROVIDED_LIFE } else { usual })?;
        match wanted.map_or(Ok(usual), micros)? {
            life if is_provided && life > usual => Err(Error::Forbidden(format!(
                "you sign in through the OpenID provider, so your tokens and feeds last at most {PROVIDED_LIFE}; an admin can make a longer one"
            ))),
            life => Ok(self.engine.now().0.checked_add(life).map(Time)),
        }
    }

    pub fn tokens(&self, caller: &Caller) -> api::Tokens {
        let directory = self.directory();
        let own = directory.tokens.iter().filter(|(_, token)| is_in_charge(caller, token));
        api::Tokens { tokens: own.map(|(number, token)| told(&directory, *number, token)).collect() }
    }

    pub fn create_token(
        &self,
        caller: &Caller,
        credential: &Credential,
        request: api::NewToken,
    ) -> Result<api::CreatedToken> {
        let api::NewToken { name, rights, attributes, expires_in } = request;
        // A token that made others would outlive its own revocation in them.
        let is_person = matches!(credential, Credential::User { .. });
        let user = (is_person && (!caller.rights.admin || rights.is_none())).then_some(caller.number);
        if user.is_none() && !caller.rights.admin {
            return Err(Error::Forbidden(
                "only an admin, or a user who is signed in to the portal, makes tokens".into(),
            ));
        }
        if rights.as_ref().map_or(user.is_none(), |rights| *rights == api::Rights::default()) {
            return Err(Error::Invalid(
                "say what the token may do: give it a view to read, an activity to write or a role".into(),
            ));
        }
        if user.is_some() && (!attributes.is_empty() || rights.as_ref().is_some_and(|it| within(it, caller) != *it)) {
            return Err(Error::Forbidden("your token has your attributes, and only rights that you have".into()));
        }
        if rights.as_ref().is_some_and(|it| it.bodies && !(it.admin || it.designer || it.operator)) {
            return Err(Error::Invalid("the right to read bodies goes with a role; add designer or operator".into()));
        }
        let state = self.engine.state();
        let rights =
            rights.map(|rights| checked_rights(rights, &api::Rights::default(), state.definitions())).transpose()?;
        let expires_at = self.end_of_life(user, expires_in.as_deref(), USUAL_LIFE)?;
        let (number, secret, attributes) = (self.engine.next_number(), new_token(), checked_attributes(attributes)?);
        let name = name.unwrap_or_else(|| number.to_string());
        let token = Token { name, hash: secrets::hash(&secret), user, rights, attributes, expires_at };
        self.edit(|directory| {
            check_new(&token.name, directory.tokens.len(), "tokens")?;
            if directory.tokens.values().filter(|it| user.is_some() && it.user == user).count()
                >= limits::TOKENS_PER_USER
            {
                return Err(Error::TooLarge(format!(
                    "you have {} tokens already; revoke some",
                    limits::TOKENS_PER_USER
                )));
            }
            let about = told(directory, number, &token);
            Ok((vec![(number, Some(Account::Token(token.into())))], api::CreatedToken { token: secret, about }))
        })
    }

    pub fn revoke_token(&self, caller: &Caller, number: u64) -> Result<()> {
        self.edit(|directory| match directory.tokens.get(&number).filter(|token| is_in_charge(caller, token)) {
            Some(_) => Ok((vec![(number, None)], ())),
            None => {
                Err(Error::NotFound(format!("there is no token {number}; `milepost token list` gives the numbers")))
            }
        })
    }
}
